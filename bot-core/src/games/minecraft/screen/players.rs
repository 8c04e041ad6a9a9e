//! The player list.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use bot_packets::bind::Either;
use uuid::Uuid;

use super::teams::Teams;
use super::{MAX_ENTRIES, cut, optional_text};
use crate::games::minecraft::packets::entities::PlayersUnlisted;
use crate::games::minecraft::packets::screen::{PlayerChange, PlayersChanged};
use crate::games::minecraft::{Common, release};
use crate::screen::ListedPlayer;

// A packet's `action` before 1.19.3.
const ADD: i64 = 0;
const RENAME: i64 = 3;
const REMOVE: i64 = 4;

const GAME_MODES: [&str; 4] = ["survival", "creative", "adventure", "spectator"];
const SPECTATOR: usize = 3;

#[derive(Default)]
struct Player {
    name: Box<str>,
    display_name: Option<Box<str>>,
    ping: i64,
    game_mode: usize,
    /// From 1.19.3 a server can describe a player, such as an NPC, without showing it in the list.
    is_listed: bool,
    /// The highest comes first.
    priority: i64,
}

impl Player {
    fn update(&mut self, change: PlayerChange) {
        self.ping = change.ping().unwrap_or(self.ping);
        self.priority = change.priority().unwrap_or(self.priority);
        if let Some(mode) = change.game_mode() {
            self.game_mode = usize::try_from(mode).ok().filter(|&mode| mode < GAME_MODES.len()).unwrap_or_default();
        }
        match change.is_listed() {
            Some(Either::Left(is_listed)) => self.is_listed = is_listed,
            Some(Either::Right(number)) => self.is_listed = number != 0,
            None => {}
        }
    }
}

#[derive(Default)]
pub(super) struct Players(BTreeMap<Uuid, Player>);

impl Players {
    pub fn changed(&mut self, packet: PlayersChanged, common: &Common) {
        let is_removal = matches!(packet.action(), Either::Left(REMOVE));
        let sets_display_name = match packet.action() {
            Either::Left(action) => matches!(action, ADD | RENAME),
            Either::Right(actions) => actions.update_display_name(),
        };
        for change in packet.players() {
            let Ok(uuid) = Uuid::try_parse(change.uuid()) else { continue };
            if is_removal {
                self.0.remove(&uuid);
            } else if let Some(name) = change.profile().map(|profile| profile.name()).or(change.name())
                && self.0.len() < MAX_ENTRIES
            {
                let is_listed = common.release < release::V1_19_3;
                self.0.entry(uuid).or_insert(Player { is_listed, ..Player::default() }).name = cut(name);
            }
            let Some(player) = self.0.get_mut(&uuid) else { continue };
            player.update(change);
            if sets_display_name {
                player.display_name = optional_text(change.display_name(), common);
            }
        }
    }

    pub fn removed(&mut self, packet: PlayersUnlisted) {
        for uuid in packet.uuids().filter_map(|uuid| Uuid::try_parse(uuid).ok()) {
            self.0.remove(&uuid);
        }
    }

    pub fn listed(&self, teams: &Teams) -> Vec<ListedPlayer> {
        let mut listed: Vec<_> = self.0.iter().filter(|(_, player)| player.is_listed).collect();
        listed.sort_by_cached_key(|(_, player)| {
            let team = teams.name_for(&player.name);
            (Reverse(player.priority), player.game_mode == SPECTATOR, team, player.name.to_lowercase())
        });
        let describe = |(uuid, player): (&Uuid, &Player)| ListedPlayer {
            name: player.name.to_string(),
            uuid: uuid.to_string(),
            display_name: match &player.display_name {
                Some(name) => name.to_string(),
                None => teams.decorate(&player.name, &player.name),
            },
            ping: player.ping,
            game_mode: GAME_MODES[player.game_mode],
            team: teams.name_for(&player.name).map(Into::into),
        };
        listed.into_iter().map(describe).collect()
    }
}
