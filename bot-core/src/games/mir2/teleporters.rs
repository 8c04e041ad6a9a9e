//! Watches the bot's talks with NPCs, to remember those that move it and what they cost.

use std::time::{Duration, Instant};

use super::atlas::{Atlas, Teleport};
use super::dialogue::FIRST_PAGE;
use super::npc_scripts::MOST_KEYS;
use crate::Tile;
use crate::kit::travel::Place;

/// An NPC moves a player at once, so a later move has another cause.
const MOVES_WITHIN: Duration = Duration::from_secs(2);
/// The fare may be taken after the move.
const PAYS_WITHIN: Duration = Duration::from_secs(1);
/// More than are ever in view at once.
const MOST_NPCS: usize = 64;

#[derive(Default)]
pub(super) struct Teleporters {
    /// The ids of the NPCs last seen on this map, with their tiles.
    npcs: Vec<(i64, Tile)>,
    talk: Option<Box<Talk>>,
}

/// The pages asked for since an NPC's first.
struct Talk {
    npc: Place,
    keys: Vec<String>,
    paid: u64,
    /// When the last page was asked for, or when the bot was moved.
    at: Instant,
    moved_to: Option<Place>,
}

impl Teleporters {
    pub fn npc_seen(&mut self, id: i64, tile: Tile) {
        self.npcs.retain(|&(other, _)| other != id);
        if self.npcs.len() == MOST_NPCS {
            self.npcs.remove(0);
        }
        self.npcs.push((id, tile));
    }

    pub fn npc_at(&self, tile: Tile) -> Option<i64> {
        self.npcs.iter().rfind(|npc| npc.1 == tile).map(|npc| npc.0)
    }

    /// The bot has asked an NPC for a page, whose key is in brackets.
    pub fn called(&mut self, map: i64, id: i64, key: &str, now: Instant) {
        let Some(&(_, tile)) = self.npcs.iter().find(|npc| npc.0 == id) else { return };
        let npc = Place { map, tile };
        let key = key.trim_matches(['[', ']']).to_uppercase();
        if key == FIRST_PAGE {
            self.talk = Some(Box::new(Talk { npc, keys: Vec::new(), paid: 0, at: now, moved_to: None }));
        }
        self.talk.take_if(|talk| talk.npc != npc || talk.keys.len() == MOST_KEYS);
        if let Some(talk) = &mut self.talk {
            talk.keys.push(key);
            talk.at = now;
        }
    }

    pub fn paid(&mut self, gold: u64) {
        if let Some(talk) = &mut self.talk {
            talk.paid = talk.paid.saturating_add(gold);
        }
    }

    /// The bot has given or got an item, or has left the map on foot, so the talk is not one to repeat.
    pub fn forget_talk(&mut self) {
        self.talk = None;
    }

    /// The server sends the NPCs in view again after this.
    pub fn moved(&mut self, to: Place, now: Instant) {
        self.npcs.clear();
        self.talk.take_if(|talk| talk.moved_to.is_some() || talk.at + MOVES_WITHIN < now);
        if let Some(talk) = &mut self.talk {
            talk.moved_to = Some(to);
            talk.at = now;
        }
    }

    pub fn due(&self) -> Option<Instant> {
        self.talk.as_ref().filter(|talk| talk.moved_to.is_some()).map(|talk| talk.at + PAYS_WITHIN)
    }

    pub fn tick(&mut self, atlas: &Atlas, now: Instant) {
        if self.due().is_some_and(|due| due <= now)
            && let Some(talk) = self.talk.take()
            && let Some(to) = talk.moved_to
        {
            let Talk { npc, keys, paid, .. } = *talk;
            let mut teleport =
                Teleport { npc: npc.tile, keys: keys.into(), to_map: to.map, to_tile: Some(to.tile), fare: paid };
            // A trip that was free once may not be so again, and a walk that may spend nothing must not risk that. Only an
            // NPC's script can show an offer to be free.
            if paid == 0 && !atlas.knows_teleport(npc.map, &teleport) {
                teleport.fare = 1;
            }
            atlas.add_teleport(npc.map, teleport);
        }
    }
}
