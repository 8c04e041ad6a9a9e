//! The verbs that more than one game has. Each game does them in its own `verbs` folder, apart from the few here that
//! are made of others.

mod company;
mod follow;
mod items;
mod kill;
mod skills;
mod stop;
mod targets;
mod window;

use std::time::Duration;

pub use company::{Accept, Decline, Give, Invite, LeaveParty, Member, Party};
pub use follow::Follow;
pub use items::{Deposit, DropItems, Equip, Equipment, Repair, Sell, Sold, Unequip, UseItem, Withdraw};
pub use kill::Kill;
pub use skills::{Cast, Learn, Skill, Skills};
pub use stop::{Stop, stop};
pub(crate) use targets::cell;
pub use targets::{BlockPlace, Container, UseTarget};
pub use window::AwaitWindow;

use crate::bot::verb::bot_verb;
use crate::world::Window;
use crate::{Count, EntityId, Failure, ItemChoice, Outcome, Verb, VerbOutput, Verbs, cause};

/// How long a server is given for a request that it refuses by saying nothing.
pub const PATIENCE: Duration = Duration::from_secs(5);

/// The start of a game's table: the verbs that work wherever there is a world.
pub fn common() -> Verbs {
    Verbs::default().with(follow::follow).with(kill::kill).with(stop::<()>).with(window::window)
}

/// The server has said no, in these words of its own.
pub fn refused<V: Verb>(words: impl std::fmt::Display) -> Failure {
    Failure::new(cause::DENIED, format!("the server refuses `{}`: {words}", V::SPEC.name))
}

/// The server has said nothing within the verb's patience.
pub fn unanswered<V: Verb>() -> Failure {
    no_answer_to(V::SPEC.name)
}

pub(crate) fn no_answer_to(action: &str) -> Failure {
    Failure::new(cause::TIMEOUT, format!("the server did not answer `{action}`"))
}

bot_verb! {
    /// Walks up to an entity and strikes one blow, at the game's pace. With `stay` it fails rather than walk.
    pub struct Attack = attack(entity: EntityId) { stay: bool = false } -> ()
}

bot_verb! {
    /// Finds, harvests and picks up until the bot carries `count` more of something. Gives how many it has gained.
    pub struct Gather = gather(name: String, count: Count = Count(1)) { within: f64 = 48.0 } -> i64,
    timeout: Duration::MAX
}

bot_verb! {
    /// Walks up to an item on the ground and takes it.
    pub struct PickUp = pick_up(entity: EntityId) {} -> ()
}

bot_verb! {
    /// Opens a dialogue with an NPC, or answers the open one, and gives the reply.
    pub struct Talk = talk(npc: EntityId, choice: Option<String> = None) {} -> Window
}

bot_verb! {
    /// Buys from an NPC, all the way from opening its shop to having the goods. It pays no more than `max_cost`.
    pub struct Buy = buy(npc: EntityId, name: String, count: Count = Count(1)) { max_cost: Option<i64> = None } -> Bought
}

impl Buy {
    /// Refuses to pay more than `max_cost`, or a price that the shop has not told.
    pub fn allow_cost(&self, cost: Option<i64>) -> Outcome {
        match (self.max_cost, cost) {
            (Some(_), None) => Err(Failure::denied("the shop names no price to hold against `max_cost`")),
            (_, Some(cost)) => allow_cost(cost, self.max_cost),
            (None, None) => Ok(()),
        }
    }
}

/// Refuses to pay more than a verb's `max_cost`.
pub fn allow_cost(cost: i64, max_cost: Option<i64>) -> Outcome {
    match max_cost.filter(|&most| cost > most) {
        Some(most) => Err(Failure::denied(format!("that costs {cost}, which is over the `max_cost` of {most}"))),
        None => Ok(()),
    }
}

/// What [`Buy`] has brought.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
pub struct Bought {
    /// The goods' whole name, as the shop has it.
    pub name: String,
    /// More than was asked for where they come in lots.
    pub count: i64,
}

impl VerbOutput for Bought {
    const LUA_TYPE: &'static str = "{ name: string, count: integer }";
}

bot_verb! {
    /// Says something to one player.
    pub struct Whisper = whisper(name: String, text: String) {} -> (), needs_world: false, outlives_death: true
}

bot_verb! {
    /// Gives the server a command, with or without its leading slash.
    pub struct Command = command(text: String) {} -> (), needs_world: false, outlives_death: true
}

bot_verb! {
    /// Comes back to life. It is over at once if the bot is alive.
    pub struct Respawn = respawn() {} -> (), needs_world: false, outlives_death: true
}

bot_verb! {
    /// Clicks a slot of the open window, or the item of that name in it.
    pub struct Click = click(slot: ItemChoice) { right: bool = false, shift: bool = false } -> ()
}

bot_verb! {
    /// Closes the open window or dialogue.
    pub struct CloseWindow = close_window() {} -> ()
}
