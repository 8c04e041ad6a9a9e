//! Where the map's monster groups stand. In 2.10, a walk that ends on one starts a fight.

use super::grid::{self, Cell};
use super::packets::playing::Moved;
use super::packets::world::Actor;

/// A server cannot make a bot remember more groups than a map has cells.
const MAX_GROUPS: usize = grid::CELLS as usize;

#[derive(Default)]
pub(super) struct Groups(Vec<(i64, Cell)>);

impl Groups {
    pub fn stand_on(&self, cell: Cell) -> bool {
        self.cells().any(|taken| taken == cell)
    }

    pub fn cells(&self) -> impl Iterator<Item = Cell> {
        self.0.iter().map(|&(_, cell)| cell)
    }

    pub fn shown<'a>(&mut self, actors: impl IntoIterator<Item = Actor<'a>>) {
        for actor in actors.into_iter().filter(|actor| actor.monsters().is_some()) {
            self.removed([actor.id()]);
            self.0.extend(Cell::new(actor.disposition().cell()).map(|cell| (actor.id(), cell)));
            self.0.truncate(MAX_GROUPS);
        }
    }

    pub fn removed(&mut self, actors: impl IntoIterator<Item = i64>) {
        for actor in actors {
            self.0.retain(|&(id, _)| id != actor);
        }
    }

    #[inline]
    pub fn moved(&mut self, packet: Moved) {
        if let Some((_, cell)) = self.0.iter_mut().find(|(id, _)| *id == packet.actor())
            && let Some(end) = packet.keys().last().and_then(grid::keyed_cell)
        {
            *cell = end;
        }
    }
}
