//! The map's interactive elements, such as resources, doors and zaaps. Scripts see them as entities of kind `other`.

use std::collections::{BTreeMap, BTreeSet};

use super::data::Named;
use super::grid::Cell;
use super::packets::using::{Interactive, Stated};
use super::session::DofusSession;
use crate::world::{Entity, Kind};
use crate::{EntityId, Failure, Link, Outcome, Position, cause};

/// An element's entity has this plus the element's id, far below the ids of actors and of items on the ground.
const ENTITY_IDS: i64 = -10_000_000_000;
/// A server cannot make a bot remember more elements than this, nor more skills of one.
const MAX_ELEMENTS: usize = 2_000;
const MAX_SKILLS: usize = 32;
/// The game has some fifty zaaps, and a journey weighs each against every other.
const MAX_ZAAPS: usize = 256;
const ZAAP: i64 = 16;
const RIPE: i64 = 0;

/// A use that an element offers now.
#[derive(Clone, Copy)]
pub(super) struct Skill {
    pub id: i64,
    /// What a request has to name.
    pub instance: i64,
}

#[derive(Default)]
pub(super) struct Element {
    pub id: i64,
    pub kind: i64,
    pub skills: Vec<Skill>,
    /// Only a resource comes with its cell. The others have one if the client's map is known.
    pub cell: Option<Cell>,
    state: Option<i64>,
}

impl Element {
    pub fn is_ripe(&self) -> bool {
        self.state == Some(RIPE) && !self.skills.is_empty()
    }
}

#[derive(Default)]
pub(super) struct Elements {
    by_id: BTreeMap<i64, Element>,
    /// The maps that the character may go to by zaap, once the server has told. 2.10 does only when one is used.
    known_zaaps: Option<Vec<i64>>,
}

impl Elements {
    pub fn get(&self, id: i64) -> Outcome<&Element> {
        self.by_id.get(&id).ok_or_else(|| Failure::new(cause::GONE, format!("this map has no element {id}")))
    }

    /// The id of the element that an entity stands for, if it does.
    pub fn behind(&self, entity: EntityId) -> Option<i64> {
        entity.0.checked_sub(ENTITY_IDS).filter(|id| self.by_id.contains_key(id))
    }

    pub fn all(&self) -> impl Iterator<Item = &Element> {
        self.by_id.values()
    }

    pub fn zaap(&self) -> Option<&Element> {
        self.all().find(|element| element.kind == ZAAP)
    }

    pub fn note_zaaps(&mut self, maps: impl Iterator<Item = i64>) {
        self.known_zaaps = Some(maps.take(MAX_ZAAPS).collect());
    }

    /// The maps between which a journey from the map `here` may take a zaap. `charted` are those that files name.
    pub fn zaap_network(&self, here: i64, charted: &[i64]) -> Vec<i64> {
        let mut maps = self.known_zaaps.as_deref().unwrap_or(charted).to_vec();
        maps.retain(|&map| map != here);
        maps.extend(self.zaap().map(|_| here));
        maps
    }

    pub fn left_map(&mut self) {
        self.by_id.clear();
    }
}

/// Takes in new or changed elements and their states. A bot that only walks keeps them too, for doors and zaaps.
pub(super) fn changed<'a>(
    elements: impl IntoIterator<Item = Interactive<'a>>,
    states: impl IntoIterator<Item = Stated<'a>>,
    session: &mut DofusSession,
    link: &mut Link,
) {
    let terrain = session.movement.terrain();
    let known = &mut session.elements.by_id;
    let mut ids = BTreeSet::new();
    for told in elements.into_iter().filter(|element| element.is_here() != Some(false)) {
        let id = told.id();
        if known.len() >= MAX_ELEMENTS && !known.contains_key(&id) {
            continue;
        }
        let element =
            known.entry(id).or_insert_with(|| Element { id, cell: terrain.element_cell(id), ..Element::default() });
        element.kind = told.kind();
        let skills = told.skills().take(MAX_SKILLS);
        element.skills = skills.map(|skill| Skill { id: skill.id(), instance: skill.instance() }).collect();
        ids.insert(id);
    }
    for told in states {
        let Some(element) = known.get_mut(&told.id()) else { continue };
        element.state = Some(told.state());
        element.cell = Cell::new(told.cell()).or(element.cell);
        ids.insert(element.id);
    }
    if link.world().is_some() {
        for id in ids {
            link.appear(entity(&session.elements.by_id[&id], session));
        }
    }
}

fn entity(element: &Element, session: &DofusSession) -> Entity {
    let map = session.movement.map();
    let nowhere = Position { map: Some(map), ..Position::default() };
    let skills: Vec<i64> = element.skills.iter().map(|skill| skill.id).collect();
    let mut raw =
        vec![("elementId", element.id.into()), ("elementTypeId", element.kind.into()), ("skills", skills.into())];
    raw.extend(element.state.map(|state| ("state", state.into())));
    Entity {
        id: ENTITY_IDS.saturating_add(element.id),
        kind: Kind::Other,
        name: session.data().name(Named::Element, element.kind),
        position: element.cell.map_or(nowhere, |cell| cell.position(map)),
        raw,
        ..Entity::default()
    }
}
