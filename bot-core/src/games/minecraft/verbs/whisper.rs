//! `whisper`

use super::{Player, send_line};
use crate::kit::verbs::Whisper;
use crate::{Failure, Outcome};

pub(super) async fn whisper(bot: &Player, Whisper { name, text }: Whisper) -> Outcome {
    if name.is_empty() || name.contains(' ') {
        return Err(Failure::script(format!("`{name}` is not a player's name")));
    }
    send_line(bot, &format!("/tell {name} {text}")).await
}
