//! Where the bot is.

use bot_packets::bind::Either;

use crate::games::minecraft::release::*;

bot_packets::packets! {
    server Teleport = "position" {
        id: Option<i64> = "teleportId" [since(V1_9)],
        x: f64,
        y: f64,
        z: f64,
        yaw: f64,
        pitch: f64,
        /// Before 1.20.5 it is a number, with a bit for each axis.
        relative: Either<i64, RelativeAxes> = "flags",
    }
    /// Which values are added to the present ones.
    record RelativeAxes { x: bool, y: bool, z: bool, yaw: bool, pitch: bool }

    /// No built-in release repeats the pose here. It is given for an imported one that does.
    client TeleportConfirm = "teleport_confirm" [since(V1_9)] {
        id: i64 = "teleportId",
        x: f64 [optional],
        y: f64 [optional],
        z: f64 [optional],
        yaw: f64 [optional],
        pitch: f64 [optional],
    }

    client Move = "position" {
        x: f64,
        y: f64,
        z: f64,
        on_ground: bool = "onGround" [before(V1_21_2)],
        flags: MovementFlags [since(V1_21_2)],
    }
    client MoveAndLook = "position_look" {
        x: f64,
        y: f64,
        z: f64,
        yaw: f64,
        pitch: f64,
        on_ground: bool = "onGround" [before(V1_21_2)],
        flags: MovementFlags [since(V1_21_2)],
    }
    client Look = "look" {
        yaw: f64,
        pitch: f64,
        on_ground: bool = "onGround" [before(V1_21_2)],
        flags: MovementFlags [since(V1_21_2)],
    }
    /// A tick in which nothing changed.
    client Still = "flying" { on_ground: bool = "onGround" [before(V1_21_2)], flags: MovementFlags [since(V1_21_2)] }
    part MovementFlags { on_ground: bool = "onGround" }
    client TickEnd = "tick_end" [since(V1_21_2)] {}

    watched ScriptMoved = "position" & "position_look" { x: f64, y: f64, z: f64 }
    watched ScriptLooked = "look" & "position_look" { yaw: f64, pitch: f64 }
    /// Any packet of movement, after which a client ends its tick.
    watched ScriptReported = "position" & "position_look" & "look" & "flying" {}
    watched ScriptEndedTick = "tick_end" [since(V1_21_2)] {}
}
