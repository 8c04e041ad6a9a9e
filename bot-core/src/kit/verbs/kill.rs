//! `kill`

use super::Attack;
use crate::bot::verb::bot_verb;
use crate::{Acting, EntityId, Event, EventKind, Outcome};

bot_verb! {
    /// Chases and strikes an entity until it is dead. With `stay` it fails rather than chase.
    pub struct Kill = kill(entity: EntityId) { stay: bool = false } -> ()
}

pub(super) async fn kill(bot: &Acting<()>, Kill { entity, stay }: Kill) -> Outcome {
    if !stay {
        bot.take_legs()?;
    }
    // A game may take the body away between two looks.
    let mut departures = bot.events(EventKind::Vanish);
    let mut is_dead = || -> Outcome<bool> {
        let died = |event| matches!(event, Event::Vanish(gone) if gone.id == entity.0 && gone.dead);
        let lies_dead = bot.world(|world| world.entity(entity.0).is_some_and(|it| it.dead))?;
        Ok(departures.drain().into_iter().any(died) || lies_dead)
    };
    while !is_dead()? {
        if let Err(failure) = bot.step_of(Attack { entity, stay }).await {
            return if is_dead()? { Ok(()) } else { Err(failure) };
        }
    }
    Ok(())
}
