//! The causes of failure that only Lineage has.

crate::causes! {
    /// The account has no play time left.
    NO_CREDIT = lasting("no_credit");
    /// The account has no room for another character.
    NO_SLOT = lasting("no_slot");
    /// The server's speed check dropped the bot.
    TOO_FAST = passing("too_fast");
}
