//! The server's numbered messages. It sends only the number, and these are the ones that explain why a bot is not
//! heard, is refused or is dropped.

use super::packets::ServerMessage;

/// Declares each message's number, and its words.
macro_rules! messages {
    ($($name:ident = $number:literal $words:literal,)*) => {
        $(pub(super) const $name: i64 = $number;)*

        fn words(id: i64) -> Option<&'static str> {
            match id {
                $($name => Some($words),)*
                _ => None,
            }
        }
    };
}

messages! {
    NOT_ONLINE = 73 "that player is not online",
    UNUSABLE = 74 "that item cannot be used",
    WAREHOUSE_FULL = 75 "the warehouse is full",
    NOTHING_HAPPENED = 79 "nothing happened",
    TOO_HEAVY = 82 "that is too heavy to carry",
    FACES_AWAY = 91 "that player faces another way",
    NOBODY_IN_FRONT = 93 "nobody stands in front",
    OVERLOADED = 110 "the load is too heavy to fight with",
    IGNORED = 117 "that player ignores you",
    SLOT_TAKEN = 124 "something is worn there already",
    STILL_WORN = 125 "that item is worn",
    GOES_UNDERNEATH = 126 "that goes under something that is worn",
    COVERED = 127 "something is worn over it",
    SHIELD_IN_THE_WAY = 128 "a weapon for two hands does not go with a shield",
    NO_HAND_FREE = 129 "a shield does not go with a weapon for two hands",
    CURSED = 150 "what is worn is cursed, and will not come off",
    SPOKE_TOO_OFTEN = 153 "muted for two minutes for speaking too often",
    TOO_MUCH_ADENA = 166 "that is more adena than can be carried",
    NO_SUCH_SHAPE = 181 "that shape cannot be taken",
    NOT_ENOUGH_ADENA = 189 "not enough adena",
    TOO_LOW_FOR_WORLD_CHAT = 195 "world chat needs a higher level",
    WHISPERS_OFF = 205 "that player has turned whispers off",
    BOUND = 210 "that item cannot be parted with",
    MUTED = 242 "you are muted",
    TRADE_DECLINED = 253 "that player will not trade",
    INVENTORY_FULL = 263 "the inventory is full",
    WRONG_CLASS = 264 "this class cannot use that item",
    CANNOT_CARRY = 270 "that is more than can be carried",
    PARTNER_CANNOT_CARRY = 271 "that is more than the other player can carry",
    NO_TELEPORT_HERE = 276 "there is no teleporting from here",
    NOT_ENOUGH_MANA = 278 "not enough mana",
    NOT_ENOUGH_HEALTH = 279 "not enough health",
    SPELL_FAILED = 280 "the spell failed",
    CANNOT_CAST = 285 "no spell can be cast in this state",
    NO_REAGENT = 299 "the spell needs an item that is not carried",
    TOO_LOW_TO_LEARN = 312 "that spell needs a higher level",
    TOO_HEAVY_TO_CAST = 316 "the load is too heavy to cast with",
    TOO_LOW_TO_USE = 318 "that item needs a higher level",
    WRONG_ALIGNMENT = 352 "that spell needs another alignment",
    TOO_LOW_TO_WHISPER = 404 "whispering needs a higher level",
    IN_A_PARTY = 415 "that player is in a party already",
    NOT_THE_LEADER = 416 "only the party's leader can invite",
    PARTY_FULL = 417 "the party is full",
    PARTY_BROKE_UP = 418 "the party has broken up",
    PUT_OUT_OF_PARTY = 419 "you were put out of the party",
    LEFT_THE_PARTY = 420 "a member has left the party",
    PARTY_DECLINED = 423 "that player will not join",
    ARROWS_CHOSEN = 452 "these will be shot first",
    NO_DROPPING_HERE = 539 "nothing can be dropped here",
    NOT_HERE = 563 "that cannot be used here",
    NOT_YOURS = 623 "that item is another player's",
    NO_ESCAPE_HERE = 647 "there is no escaping from here",
    CANNOT_DRINK = 698 "nothing can be drunk in this state",
    WAREHOUSE_LOCKED = 834 "the warehouse has a password",
    PRICE_TOO_HIGH = 904 "the price is too high",
    TOO_FAST = 945 "the speed check failed",
    TOO_FAR_TO_INVITE = 952 "that player is too far away to invite",
    DOLL_IS_OUT = 1181 "that item's doll is summoned",
    PET_IS_OUT = 1187 "that item's pet is summoned",
    WAREHOUSE_EMPTY = 1625 "the warehouse is empty",
}

/// A message in words, or else as its number, followed by its arguments.
pub(super) fn describe(message: ServerMessage) -> String {
    let id = message.message_id();
    let words = words(id).map_or_else(|| format!("message {id}"), String::from);
    let args: Vec<&str> = message.args().collect();
    if args.is_empty() { words } else { format!("{words}: {}", args.join(", ")) }
}
