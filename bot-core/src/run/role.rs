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
        Role { program: Program::Lua(Arc::new(script)), weight: 1, vars: Vars::new() }
    }

    /// An async function, an async closure or another [`Behaviour`], with a weight of 1 and no variables.
    pub fn rust(behaviour: impl Behaviour + 'static) -> Role {
        Role { program: Program::Rust(Arc::new(behaviour)), weight: 1, vars: Vars::new() }
    }
}
