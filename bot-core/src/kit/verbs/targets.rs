//! Arguments that say where a verb acts, or on what.

use serde_json::Value as Json;

use crate::world::{Entity, Item};
use crate::{Argument, EntityId, Failure, ItemChoice, Outcome, Position, cause};

/// A block's x, y and z. Any point within the block stands for it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct BlockPlace(pub [i32; 3]);

/// The block that a coordinate lies in. The bounds leave room to step from it without overflow.
#[inline]
pub(crate) fn cell(axis: f64) -> i32 {
    // `floor` is a call into the C library on x86-64, and a tick of physics needs a hundred of these.
    let axis = axis.clamp(-1e8, 1e8);
    let towards_zero = axis as i32;
    towards_zero - i32::from(f64::from(towards_zero) > axis)
}

impl From<[i32; 3]> for BlockPlace {
    fn from(cell: [i32; 3]) -> BlockPlace {
        BlockPlace(cell)
    }
}

impl From<Position> for BlockPlace {
    fn from(position: Position) -> BlockPlace {
        BlockPlace([position.x, position.y, position.z.unwrap_or_default()].map(cell))
    }
}

impl Argument for BlockPlace {
    const LUA_TYPE: &'static str = "Block|Position|number[]";
    const EXPECTED: &'static str = "table with x, y and z";

    fn read(value: &Json) -> Option<BlockPlace> {
        let axis = |name: &str, place: &str| Some(cell(value.get(name).or(value.get(place))?.as_f64()?));
        Some(BlockPlace([axis("x", "1")?, axis("y", "2")?, axis("z", "3")?]))
    }
}

/// Something that holds items.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Container {
    /// Such as a chest, a barrel or a hopper.
    Block(BlockPlace),
    /// Such as a minecart with a chest, or an NPC that keeps a bank.
    Entity(EntityId),
}

impl Container {
    /// The NPC, in a game where only those keep things.
    pub fn keeper(self) -> Outcome<EntityId> {
        match self {
            Container::Entity(npc) => Ok(npc),
            Container::Block(_) => Err(Failure::new(cause::UNSUPPORTED, "only NPCs keep items in this game")),
        }
    }
}

impl From<[i32; 3]> for Container {
    fn from(cell: [i32; 3]) -> Container {
        Container::Block(cell.into())
    }
}

impl From<&Entity> for Container {
    fn from(entity: &Entity) -> Container {
        Container::Entity(entity.into())
    }
}

impl Argument for Container {
    const LUA_TYPE: &'static str = "Block|Position|number[]|Entity|integer";
    const EXPECTED: &'static str = "block or an entity";

    fn read(value: &Json) -> Option<Container> {
        EntityId::read(value).map(Container::Entity).or_else(|| BlockPlace::read(value).map(Container::Block))
    }
}

/// What an item is used on.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum UseTarget {
    /// An entity, or the bot itself.
    Entity(EntityId),
    /// Another carried item.
    Item(i64),
    /// The name of a carried item, or a word that the item asks for, such as a shape to take.
    Name(String),
}

impl From<&Entity> for UseTarget {
    fn from(entity: &Entity) -> UseTarget {
        UseTarget::Entity(entity.into())
    }
}

impl From<&Item> for UseTarget {
    fn from(item: &Item) -> UseTarget {
        UseTarget::Item(item.id)
    }
}

impl Argument for UseTarget {
    const LUA_TYPE: &'static str = "Entity|Status|Item|integer|string";
    const EXPECTED: &'static str = "target: an entity, an item or a name";

    fn read(value: &Json) -> Option<UseTarget> {
        Some(match ItemChoice::read(value)? {
            ItemChoice::Name(name) => UseTarget::Name(name),
            // Of the things that have an id, only items have a count.
            ItemChoice::Id(id) if value.get("count").is_some() => UseTarget::Item(id),
            ItemChoice::Id(id) => UseTarget::Entity(EntityId(id)),
        })
    }
}
