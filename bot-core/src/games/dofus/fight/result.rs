//! How a fight has ended.

use bot_packets::bind::Either;

use super::state::Fight;
use crate::games::dofus::data::{Data, Named};
use crate::games::dofus::packets::fight::{FightEnded, Rewards};

const VICTORY: i64 = 2;

/// The bot's share of a fight's end.
#[derive(Debug, Clone, Default, PartialEq, serde::Serialize)]
pub struct FightResult {
    /// Its team has won, though the bot may have fallen.
    pub won: bool,
    /// How many were begun.
    pub rounds: i64,
    /// With the placement.
    pub seconds: f64,
    /// What it has gained.
    pub experience: i64,
    /// What it has gained.
    pub kamas: i64,
    /// What it has gained.
    pub items: Vec<Loot>,
}

/// Items of one kind that a fight has brought.
#[derive(Debug, Clone, PartialEq, serde::Serialize)]
pub struct Loot {
    /// The game's number for the kind.
    pub id: i64,
    /// Plain text.
    pub name: String,
    /// How many.
    pub count: i64,
}

fn loot(rewards: Rewards, data: &Data) -> Vec<Loot> {
    let mut numbers = Vec::new();
    for object in rewards.objects() {
        match object {
            Either::Left(number) => numbers.push(number),
            Either::Right(prize) => numbers.extend([prize.kind(), prize.count()]),
        }
    }
    let pairs = numbers.chunks_exact(2);
    pairs.map(|pair| Loot { id: pair[0], name: data.name(Named::Item, pair[0]), count: pair[1] }).collect()
}

impl FightResult {
    /// `None` if the bot is not among the fighters.
    pub(super) fn read(packet: FightEnded, fight: &Fight, data: &Data) -> Option<FightResult> {
        let share = packet.shares().find(|share| share.fighter() == Some(fight.own))?;
        let experience = share.extras().into_iter().flatten().find_map(|extra| extra.experience());
        Some(FightResult {
            won: share.outcome() == VICTORY,
            experience: experience.unwrap_or_default(),
            kamas: share.rewards().kamas(),
            items: loot(share.rewards(), data),
            ..FightResult::default()
        })
    }
}
