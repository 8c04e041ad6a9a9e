//! What a game needs at this layer besides its definitions in `protocols/`.

pub mod dofus;
pub mod minecraft;
