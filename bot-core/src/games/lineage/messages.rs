//! The server's numbered messages. It sends only the number, and these are the ones that explain why a bot is not
//! heard, is refused or is dropped.

use super::packets::ServerMessage;

pub(super) const NOT_ONLINE: i64 = 73;
pub(super) const NOTHING_HAPPENED: i64 = 79;
pub(super) const TOO_HEAVY: i64 = 82;
pub(super) const OVERLOADED: i64 = 110;
pub(super) const IGNORED: i64 = 117;
const SPOKE_TOO_OFTEN: i64 = 153;
pub(super) const TOO_MUCH_ADENA: i64 = 166;
pub(super) const NOT_ENOUGH_ADENA: i64 = 189;
const TOO_LOW_FOR_WORLD_CHAT: i64 = 195;
pub(super) const WHISPERS_OFF: i64 = 205;
pub(super) const MUTED: i64 = 242;
pub(super) const INVENTORY_FULL: i64 = 263;
pub(super) const WRONG_CLASS: i64 = 264;
pub(super) const TOO_LOW_TO_WHISPER: i64 = 404;
pub(super) const NOT_YOURS: i64 = 623;
pub(super) const PRICE_TOO_HIGH: i64 = 904;
pub(super) const TOO_FAST: i64 = 945;

fn words(id: i64) -> Option<&'static str> {
    Some(match id {
        NOT_ONLINE => "that player is not online",
        NOTHING_HAPPENED => "nothing happened",
        TOO_HEAVY => "that is too heavy to carry",
        OVERLOADED => "the load is too heavy to fight with",
        IGNORED => "that player ignores you",
        SPOKE_TOO_OFTEN => "muted for two minutes for speaking too often",
        NOT_ENOUGH_ADENA => "not enough adena",
        TOO_LOW_FOR_WORLD_CHAT => "world chat needs a higher level",
        WHISPERS_OFF => "that player has turned whispers off",
        MUTED => "you are muted",
        INVENTORY_FULL => "the inventory is full",
        WRONG_CLASS => "this class cannot use that item",
        TOO_LOW_TO_WHISPER => "whispering needs a higher level",
        NOT_YOURS => "that item is another player's",
        TOO_FAST => "the speed check failed",
        _ => return None,
    })
}

/// A message in words, or else as its number, followed by its arguments.
pub(super) fn describe(message: ServerMessage) -> String {
    let id = message.message_id();
    let words = words(id).map_or_else(|| format!("message {id}"), String::from);
    let args: Vec<&str> = message.args().collect();
    if args.is_empty() { words } else { format!("{words}: {}", args.join(", ")) }
}
