//! The verbs for parties and trades.

use crate::bot::verb::bot_verb;
use crate::{Count, EntityId, ItemChoice, VerbOutput};

bot_verb! {
    /// Asks a player into the bot's party, and waits until they have joined it.
    pub struct Invite = invite(name: String) {} -> ()
}

bot_verb! {
    /// The others in the bot's party.
    pub struct Party = party() {} -> Vec<Member>, outlives_death: true, only_looks: true
}

bot_verb! {
    /// Leaves the party. Nothing changes if the bot is in none.
    pub struct LeaveParty = leave_party() {} -> (), outlives_death: true
}

bot_verb! {
    /// Hands items to a player in a trade, by default all of that name. It gives their number.
    pub struct Give = give(player: EntityId, item: ItemChoice, count: Option<Count> = None) {} -> i64
}

bot_verb! {
    /// Says yes to the last offer. It is over once the bot is in the party, or the trade is done; it gives nothing away.
    pub struct Accept = accept() {} -> ()
}

bot_verb! {
    /// Says no to the last offer.
    pub struct Decline = decline() {} -> (), outlives_death: true
}

/// Another player in the bot's party.
#[derive(Debug, Clone, PartialEq, Default, serde::Serialize)]
pub struct Member {
    /// The character's.
    pub name: String,
    /// Of its entity, while that is in view.
    pub id: Option<i64>,
    /// From 0 to 1, where the game tells.
    pub health: Option<f64>,
}

impl VerbOutput for Vec<Member> {
    const LUA_TYPE: &'static str = "Member[]";
}
