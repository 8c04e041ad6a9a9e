//! Every packet and field that the session reads or sends.
//!
//! A message that inherits from another often means something else: the bank's contents descend from the inventory's,
//! and another player's new level from the bot's own. So each view says for itself whether it takes `descendants`.

pub(super) mod fight;
pub(super) mod login;
pub(super) mod party;
pub(super) mod playing;
pub(super) mod using;
pub(super) mod world;
