//! `command`

use super::{Player, send_line};
use crate::Outcome;
use crate::kit::verbs::Command;

pub(super) async fn command(bot: &Player, Command { text }: Command) -> Outcome {
    let command = text.strip_prefix('/').unwrap_or(&text);
    send_line(bot, &format!("/{command}")).await
}
