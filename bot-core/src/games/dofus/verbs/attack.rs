//! `attack`, and with it `kill`.

use super::Bot;
use crate::kit::verbs::Attack;
use crate::{Failure, Outcome, cause};

pub(super) async fn attack(_: &Bot, _: Attack) -> Outcome {
    Err(Failure::new(cause::UNSUPPORTED, "Dofus fights are turn-based, and are played with `send` and `on`"))
}
