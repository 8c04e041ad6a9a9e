//! `kill`

use super::Attack;
use crate::bot::verb::bot_verb;
use crate::{Acting, EntityId, Event, EventKind, Outcome};

bot_verb! {
    /// Chases and strikes an entity until it is dead.
    pub struct Kill = kill(entity: EntityId) {} -> ()
}

pub(super) async fn kill(bot: &Acting<()>, Kill { entity }: Kill) -> Outcome {
    bot.take_legs()?;
    // A game may take the body away between two looks.
    let mut departures = bot.events(EventKind::Vanish);
    let mut is_dead = || -> Outcome<bool> {
        let died = |event| matches!(event, Event::Vanish(gone) if gone.id == entity.0 && gone.dead);
        let lies_dead = bot.world(|world| world.entity(entity.0).is_some_and(|it| it.dead))?;
        Ok(departures.drain().into_iter().any(died) || lies_dead)
    };
    while !is_dead()? {
        if let Err(failure) = bot.step_of(Attack { entity }).await {
            return if is_dead()? { Ok(()) } else { Err(failure) };
        }
    }
    Ok(())
}
