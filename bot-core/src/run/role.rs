//! What each bot of a run does.

use std::sync::Arc;

use crate::{Behaviour, Script, Tracking, Vars};

#[derive(Clone)]
pub enum Program {
    Lua(Arc<Script>),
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
    pub program: Program,
    pub weight: u32,
    pub vars: Vars,
}

impl Role {
    pub fn lua(script: Script) -> Role {
        Role { program: Program::Lua(Arc::new(script)), weight: 1, vars: Vars::new() }
    }

    pub fn rust(behaviour: impl Behaviour + 'static) -> Role {
        Role { program: Program::Rust(Arc::new(behaviour)), weight: 1, vars: Vars::new() }
    }
}
