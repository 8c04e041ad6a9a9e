//! What a bot can do in the world, a file a verb.

mod attack;
mod buy;
mod equip;
mod pick_up;
mod reply;
mod respawn;
mod talk;
mod use_item;
mod whisper;

use std::sync::LazyLock;

use super::session::Mir2Session;
use crate::games::fields::raw_field;
use crate::world::Item;
use crate::{Acting, Link, Outcome, Verbs, kit};

pub(super) static VERBS: LazyLock<Verbs> = LazyLock::new(|| {
    kit::verbs::common()
        .with_packets(attack::attack, attack::PACKETS)
        .with_packets(buy::buy, buy::PACKETS)
        .with_packets(equip::equip, equip::PACKETS)
        .with_packets(pick_up::pick_up, pick_up::PACKETS)
        .with_packets(respawn::respawn, respawn::PACKETS)
        .with_packets(talk::talk, talk::PACKETS)
        .with_packets(use_item::use_item, use_item::PACKETS)
        .with(whisper::whisper)
});

type Mir2Bot = Acting<Mir2Session>;

fn require_life(bot: &Mir2Bot) -> Outcome {
    bot.with(|session, _| session.require_life())
}

/// The next `talk` starts from the NPC's first page. What the bot is about to do may run one of the server's scripts,
/// which makes it forget the open page.
fn leave_dialogue(session: &mut Mir2Session) {
    session.tracker().dialogue.open_with = None;
}

fn level(link: &Link) -> i64 {
    link.world().and_then(|world| world.status.level).unwrap_or_default()
}

/// The number of the item's kind.
fn index_of(item: &Item) -> Option<i64> {
    raw_field(&item.raw, "ItemIndex").as_i64()
}

/// Why the character cannot use or wear an item, if its kind tells. The server often refuses without a reason.
fn unmet_requirement(bot: &Mir2Bot, item: &Item) -> Outcome<Option<String>> {
    bot.with(|session, link| {
        let tracker = session.tracker();
        let requirements = index_of(item).and_then(|index| tracker.inventory.requirements(index));
        Ok(requirements.and_then(|requirements| tracker.vitals.unmet(requirements, level(link))))
    })
}
