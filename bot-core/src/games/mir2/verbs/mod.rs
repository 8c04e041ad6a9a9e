//! What a bot can do in the world, a file for each verb or for a few that belong together.

mod attack;
mod buy;
mod cast;
mod drop;
mod equip;
mod gather;
mod offers;
mod pace;
mod party;
mod pick_up;
pub(super) mod quests;
mod repair;
mod reply;
mod respawn;
mod sell;
mod stacks;
mod storage;
mod talk;
mod trade;
mod use_item;
mod whisper;

use std::sync::LazyLock;

use super::session::Mir2Session;
use crate::games::fields::raw_field;
use crate::world::Item;
use crate::{Acting, Failure, Outcome, Verbs, kit};

pub(super) static VERBS: LazyLock<Verbs> = LazyLock::new(|| {
    kit::verbs::common()
        .with_packets(attack::attack, attack::PACKETS)
        .with_packets(buy::buy, buy::PACKETS)
        .with_packets(cast::cast, cast::PACKETS)
        .with_packets(cast::skills, pace::PACKETS)
        .with_packets(drop::drop_items, drop::PACKETS)
        .with_packets(equip::equip, equip::PACKETS)
        .with(equip::equipment)
        .with(equip::unequip)
        .with_packets(gather::gather, gather::PACKETS)
        .with_packets(offers::accept, offers::PACKETS)
        .with(offers::decline)
        .with_packets(party::invite, party::PACKETS)
        .with(party::leave_party)
        .with(party::party)
        .with_packets(pick_up::pick_up, pick_up::PACKETS)
        .with_packets(quests::accept_quest, quests::PACKETS)
        .with(quests::finish_quest)
        .with(quests::quests)
        .with_packets(repair::repair, repair::PACKETS)
        .with_packets(respawn::respawn, respawn::PACKETS)
        .with_packets(sell::sell, sell::PACKETS)
        .with_packets(storage::deposit, storage::PACKETS)
        .with_packets(storage::withdraw, stacks::PACKETS)
        .with_packets(talk::talk, talk::PACKETS)
        .with_packets(trade::give, trade::PACKETS)
        .with_packets(use_item::use_item, use_item::PACKETS)
        .with(whisper::whisper)
});

type Mir2Bot = Acting<Mir2Session>;

fn require_life(bot: &Mir2Bot) -> Outcome {
    bot.with(|session, _| session.require_life())
}

/// The server would ignore what the bot cannot pay for.
fn require_gold(bot: &Mir2Bot, cost: i64) -> Outcome {
    match bot.world(|world| world.status.gold)? {
        Some(gold) if cost > gold => Err(Failure::denied(format!("that costs {cost} gold, and the bot has {gold}"))),
        _ => Ok(()),
    }
}

/// The next `talk` starts from the NPC's first page. What the bot is about to do may run one of the server's scripts,
/// which makes it forget the open page.
fn leave_dialogue(session: &mut Mir2Session) {
    session.tracker().dialogue.open_with = None;
}

/// The number of the item's kind.
fn index_of(item: &Item) -> i64 {
    raw_field(&item.raw, "ItemIndex").as_i64().unwrap_or_default()
}

/// Why the character cannot use or wear an item, if its kind tells. The server often refuses without a reason.
fn unmet_requirement(bot: &Mir2Bot, item: &Item) -> Outcome<Option<String>> {
    bot.with(|session, _| {
        let tracker = session.tracker();
        let kind = tracker.inventory.kind(index_of(item));
        Ok(kind.and_then(|kind| tracker.vitals.character.unmet(kind.requirements)))
    })
}
