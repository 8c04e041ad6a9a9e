//! The player list, the sidebar, teams, bars, titles and dialogs. Text is a component, except for teams' and
//! objectives' before 1.13.

use bot_packets::bind::{Either, List};
use bot_packets::{Arg, Value};

use super::entities::Profile;
use crate::games::minecraft::release::*;

bot_packets::packets! {
    server PlayersChanged = "player_info" {
        /// One action, or from 1.19.3 several.
        action: Either<i64, ListActions>,
        players: List<PlayerChange> = "data",
    }
    record ListActions { update_display_name: bool }
    record PlayerChange {
        uuid: &str,
        name: Option<&str> [before(V1_19_3)],
        profile: Option<Profile> = "player" [since(V1_19_3)],
        game_mode: Option<i64> = "gamemode",
        ping: Option<i64> = "ping" | "latency",
        display_name: Value = "displayName",
        is_listed: Option<Either<bool, i64>> = "listed" [since(V1_19_3)],
        priority: Option<i64> = "listPriority" [since(V1_21_2)],
    }

    server TeamChanged = "teams" | "scoreboard_team" {
        name: &str = "team",
        mode: i64,
        prefix: Value,
        suffix: Value,
        color: Option<i64> = "formatting" | "color",
        members: Option<List<&str>> = "players",
    }
    server ObjectiveChanged = "scoreboard_objective" {
        name: &str,
        action: i64,
        title: Value = "displayText",
        format: NumberFormat = "..",
    }
    server ObjectiveShown = "scoreboard_display_objective" { slot: i64 = "position", name: &str }
    server ScoreChanged = "scoreboard_score" {
        holder: &str = "itemName",
        objective: &str = "scoreName",
        /// Before 1.20.3, a packet without it removes the score.
        value: Option<i64>,
        display_name: Value [since(V1_20_3)],
        format: NumberFormat = "..",
    }
    record NumberFormat {
        kind: Option<i64> = "number_format" [since(V1_20_3)],
        content: Value = "styling" [since(V1_20_3)],
    }
    server ScoreReset = "reset_score" [since(V1_20_3)] {
        holder: &str = "entity_name",
        objective: Option<&str> = "objective_name",
    }

    server BossBarChanged = "boss_bar" [since(V1_9)] {
        uuid: &str = "entityUUID",
        action: i64,
        title: Value,
        progress: Option<f64> = "health",
        color: Option<i64>,
    }

    server LegacyTitle = "title" [before(V1_17)] { action: i64, text: Value }
    server Title = "set_title_text" [since(V1_17)] { text: Value }
    server Subtitle = "set_title_subtitle" [since(V1_17)] { text: Value }
    server ActionBar = "action_bar" [since(V1_17)] { text: Value }

    /// During play it holds the dialog's number in the registry as `dialog`, or the dialog itself as `data`.
    server DialogShown = "show_dialog" [since(V1_21_6)] { dialog: Value }
    server DialogCleared = "clear_dialog" [since(V1_21_6)] {}
    client CustomClick<'a> = "custom_click_action" [since(V1_21_6)] { id: &'a str, payload: Arg<'a> = "nbt" }
    watched ScriptClicked = "custom_click_action" [since(V1_21_6)] {}
}
