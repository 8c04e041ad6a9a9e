//! What a walk is asked to do.

use super::aim::{Aim, Height};
use crate::games::minecraft::physics::Point;
use crate::{Goal, WalkOptions};

/// How far out of its way a bot may go.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::games::minecraft) enum Scope {
    /// A single step, which may have to go round a corner.
    Step,
    /// Any other goal would do as well, so a long search is not worth it.
    Stroll,
    Anywhere,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(in crate::games::minecraft) struct Order {
    pub aim: Aim,
    pub scope: Scope,
    /// With `None`, it sprints on long ways while it is well fed.
    pub sprint: Option<bool>,
    /// Whoever sets these two must do the walk's [chores](super::Chore).
    pub digs: bool,
    pub bridges: bool,
}

impl Order {
    pub fn to(aim: Aim) -> Order {
        Order { aim, scope: Scope::Anywhere, sprint: None, digs: false, bridges: false }
    }

    /// Of a bot that is at `x`, `y`, `z`.
    pub fn new(goal: Goal, options: WalkOptions, [x, y, z]: Point) -> Order {
        let (point, has_height) = match goal {
            Goal::Step(direction) => {
                let (east, south) = direction.offset();
                ([x + f64::from(east), y, z + f64::from(south)], true)
            }
            Goal::To(to) | Goal::Near(to, _) => match to.z {
                Some(south) => ([to.x, to.y, south], !options.any_height),
                // A portable script has only x and y. Unless y is the height from `position`, it means the ground.
                None => ([to.x, y, if to.y == y { z } else { to.y }], false),
            },
        };
        let aim = match goal {
            Goal::Near(_, reach) => Aim::near(point, has_height, reach),
            Goal::Step(_) | Goal::To(_) => {
                Aim::Spot { point, height: if has_height { Height::Preferred } else { Height::Any } }
            }
        };
        let scope = match goal {
            Goal::Step(_) => Scope::Step,
            _ if options.is_stroll => Scope::Stroll,
            _ => Scope::Anywhere,
        };
        Order { scope, sprint: options.sprint, ..Order::to(aim) }
    }
}
