//! What a game's verbs look like from outside: their descriptions, and a way to start each.

use std::any::Any;
use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use bot_packets::bind::Spec;
use futures::future::LocalBoxFuture;
use serde_json::Value as Json;

use crate::{Bot, Outcome};

/// All that is stated about a verb. The methods of Lua and Rust, their usage text and the annotations come from it.
#[derive(Debug)]
pub struct VerbSpec {
    /// The method's name.
    pub name: &'static str,
    /// The lines of its documentation.
    pub doc: &'static [&'static str],
    /// Its arguments, in order.
    pub arguments: &'static [Parameter],
    /// What a script gives in a table after those, besides `timeout`.
    pub options: &'static [Parameter],
    /// The Lua type of its result.
    pub returns: &'static str,
    /// How it runs.
    pub rules: VerbRules,
}

/// An argument or option of a verb.
#[derive(Debug)]
pub struct Parameter {
    /// As usage text shows it.
    pub name: &'static str,
    /// As a LuaLS annotation.
    pub lua_type: &'static str,
    /// Whether it has a default.
    pub is_optional: bool,
}

impl Parameter {
    /// An option that is a keyword of Rust's, such as `r#use`, has its plain name in scripts.
    #[doc(hidden)]
    pub const fn name_of(identifier: &'static str) -> &'static str {
        if let [b'r', b'#', ..] = identifier.as_bytes() { identifier.split_at(2).1 } else { identifier }
    }
}

/// How a verb runs.
#[derive(Debug, Clone, Copy)]
pub struct VerbRules {
    /// How long all of it may take, unless the caller says otherwise.
    pub timeout: Duration,
    /// Whether it looks at the world, so that a script which calls it is tracked.
    pub needs_world: bool,
    /// Whether it goes on when the bot dies. Otherwise death cancels it.
    pub outlives_death: bool,
    /// Whether it only reads what the bot knows, so that a call which ends at once need not pause.
    pub only_looks: bool,
}

impl VerbRules {
    /// A chase or a fight that has got nowhere in two minutes is given up.
    pub const DEFAULT: VerbRules =
        VerbRules { timeout: Duration::from_secs(120), needs_world: true, outlives_death: false, only_looks: false };
}

impl VerbSpec {
    /// As in `bot:buy(npc, name, count, {timeout})`.
    pub fn usage(&self) -> String {
        let arguments: String = self.arguments.iter().map(|it| format!("{}, ", it.name)).collect();
        let options: String = self.options.iter().map(|it| format!("{}, ", it.name)).collect();
        format!("bot:{}({arguments}{{{options}timeout}})", self.name)
    }
}

/// The movement that a verb has taken over, if it has. The verbs that it calls in turn share it.
pub(crate) type Legs = Rc<Cell<Option<u32>>>;

type Start = dyn Fn(Bot, Legs, Box<dyn Any>) -> LocalBoxFuture<'static, Outcome<Box<dyn Any>>> + Send + Sync;
type StartFromScript = fn(Bot, Vec<Json>) -> Outcome<LocalBoxFuture<'static, Outcome<Json>>>;

pub(crate) struct VerbEntry {
    pub spec: &'static VerbSpec,
    /// The packets that it declares for itself.
    pub packets: &'static [&'static Spec],
    /// Takes the verb's struct, and gives its output.
    pub start: Box<Start>,
    /// Reads a script's arguments, and calls the verb of the game that the bot plays.
    pub start_from_script: StartFromScript,
}

/// The verbs of one game.
#[derive(Default)]
pub struct Verbs(pub(crate) Vec<VerbEntry>);

impl Verbs {
    pub(crate) fn find(&self, name: &str) -> Option<&VerbEntry> {
        self.0.iter().find(|entry| entry.spec.name == name)
    }
}
