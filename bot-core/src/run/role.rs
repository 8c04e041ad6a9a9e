//! What each bot of a run does.

use std::sync::Arc;

use crate::{Behaviour, Script, Tracking, Vars};

/// The code that a role's bots run.
#[derive(Clone)]
pub enum Program {
    /// A script.
    Lua(Arc<Script>),
    /// A behaviour in Rust.
    Rust(Arc<dyn Behaviour>),
}

impl Program {
    /// What its bots keep of the world.
    pub fn tracking(&self) -> Tracking {
        match self {
            Program::Lua(script) => script.tracking(),
            Program::Rust(behaviour) => behaviour.tracking(),
        }
    }
}

/// A behaviour, and its share of the bots.
#[derive(Clone)]
pub struct Role {
    /// What thresholds call it. By default that is its script's file name without the ending, or else its number.
    pub name: Option<String>,
    /// What its bots do.
    pub program: Program,
    /// Roles share the bots in proportion to their weights. One with 0 gets none.
    pub weight: u32,
    /// Its bots' variables. Those that are named like secrets are masked in results.
    pub vars: Vars,
}

impl Role {
    /// With a weight of 1 and no variables.
    pub fn lua(script: Script) -> Role {
        Role { name: None, program: Program::Lua(Arc::new(script)), weight: 1, vars: Vars::new() }
    }

    /// An async function, an async closure or another [`Behaviour`], with a weight of 1 and no variables.
    pub fn rust(behaviour: impl Behaviour + 'static) -> Role {
        Role { name: None, program: Program::Rust(Arc::new(behaviour)), weight: 1, vars: Vars::new() }
    }

    /// Its name, as the role of that number.
    pub(super) fn name_as(&self, number: usize) -> String {
        let stem = match &self.program {
            Program::Lua(script) => script.stem(),
            Program::Rust(_) => None,
        };
        self.name.clone().or(stem).unwrap_or_else(|| number.to_string())
    }
}
