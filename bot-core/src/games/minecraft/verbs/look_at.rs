//! `look_at`

use serde_json::Value as Json;

use super::find_blocks::await_ground;
use super::{Player, SHORT_PATIENCE, require_playing};
use crate::bot::verb::bot_verb;
use crate::world::Entity;
use crate::{Argument, EntityId, Outcome};

bot_verb! {
    /// Turns the head to a point, the middle of a block, or an entity.
    pub struct LookAt = look_at(place: Sight) {} -> (), needs_world: false
}

/// Something to look at.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Sight {
    /// x, y and z.
    Point([f64; 3]),
    /// An entity in view, wherever it is by then.
    Entity(EntityId),
}

impl From<[f64; 3]> for Sight {
    fn from(point: [f64; 3]) -> Sight {
        Sight::Point(point)
    }
}

/// The middle of the block there.
impl From<[i32; 3]> for Sight {
    fn from(cell: [i32; 3]) -> Sight {
        Sight::Point(cell.map(|axis| f64::from(axis) + 0.5))
    }
}

impl From<&Entity> for Sight {
    fn from(entity: &Entity) -> Sight {
        Sight::Entity(entity.into())
    }
}

impl Argument for Sight {
    const LUA_TYPE: &'static str = "Entity|{ x: number, y: number, z: number }|number[]";
    const EXPECTED: &'static str = "block, an entity, or a place with x, y and z";

    fn read(value: &Json) -> Option<Sight> {
        if value.get("kind").is_some() {
            return EntityId::read(value).map(Sight::Entity);
        }
        let offset = if value.get("properties").is_some() { 0.5 } else { 0.0 };
        let axis = |name: &str, index: &str| Some(value.get(name).or(value.get(index))?.as_f64()? + offset);
        Some(Sight::Point([axis("x", "1")?, axis("y", "2")?, axis("z", "3")?]))
    }

    fn problem(&self) -> Option<&'static str> {
        matches!(self, Sight::Point(point) if !point.iter().all(|axis| axis.is_finite()))
            .then_some("with finite coordinates")
    }
}

pub(super) async fn look_at(bot: &Player, order: LookAt) -> Outcome {
    await_ground(bot).await?;
    require_playing(bot)?;
    bot.with(|session, link| match order.place {
        Sight::Point(point) => session.movement.look_at(point, link),
        Sight::Entity(entity) => session.movement.face(link.living(entity.0)?.position, link),
    })?;
    // What the script does next, such as loosing an arrow, must reach the server after the turn.
    bot.answer(SHORT_PATIENCE).when(|session, _| (!session.movement.owes_look()).then_some(())).await?;
    Ok(())
}
