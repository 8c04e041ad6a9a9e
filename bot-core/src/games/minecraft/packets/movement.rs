//! Where the bot is, and what moves it.

use bot_packets::bind::{Either, List};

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
        dx: Option<f64> [since(V1_21_2)],
        dy: Option<f64> [since(V1_21_2)],
        dz: Option<f64> [since(V1_21_2)],
        relative_speeds: Option<RelativeSpeeds> = "flags" [since(V1_21_2)],
    }
    /// Chunks around the bot will follow.
    server ViewCentre = "update_view_position" [since(V1_14)] {}
    record RelativeSpeeds {
        x: Option<bool> = "dx" [since(V1_21_2)],
        y: Option<bool> = "dy" [since(V1_21_2)],
        z: Option<bool> = "dz" [since(V1_21_2)],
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
    part MovementFlags { on_ground: bool = "onGround", hit_wall: bool = "hasHorizontalCollision" }
    client TickEnd = "tick_end" [since(V1_21_2)] {}

    client PlayerAction<'a> = "entity_action" [zero("jumpBoost")] {
        id: i32 = "entityId",
        /// From 1.21.6 sneaking is told only by [`PlayerInput`].
        action: &'a str = "actionId" [labels("start_sprinting", "stop_sprinting")],
    }
    client PlayerInput = "player_input" [since(V1_21_2)] { inputs: HeldKeys }
    part HeldKeys {
        forward: bool,
        back: bool = "backward",
        left: bool,
        right: bool,
        jump: bool,
        sneak: bool = "shift",
        sprint: bool,
    }

    server Turned = "player_rotation" [since(V1_21_2)] {
        yaw: f64,
        pitch: f64,
        is_yaw_relative: Option<bool> = "relativeYaw" [since(V1_21_9)],
        is_pitch_relative: Option<bool> = "relativePitch" [since(V1_21_9)],
    }
    record Vector { x: f64, y: f64, z: f64 }
    server Pushed = "entity_velocity" { id: i64 = "entityId", velocity: Vector }
    server Explosion = "explosion" {
        push_x: Option<f64> = "playerMotionX" [before(V1_21_2)],
        push_y: Option<f64> = "playerMotionY" [before(V1_21_2)],
        push_z: Option<f64> = "playerMotionZ" [before(V1_21_2)],
        push: Option<Vector> = "playerKnockback" [since(V1_21_2)],
    }

    server Attributes = "entity_update_attributes" | "update_attributes" {
        id: i64 = "entityId",
        attributes: List<Attribute> = "properties",
    }
    record Attribute {
        /// Such as `generic.movementSpeed` or `minecraft:movement_speed`.
        name: Option<&str> = "key" | "name",
        base: f64 = "value",
        modifiers: List<Modifier>,
    }
    record Modifier { id: &str = "uuid", amount: f64, operation: i64 }
    server EffectGiven = "entity_effect" { effect: EffectOn = "..", amplifier: i64 }
    server EffectEnded = "remove_entity_effect" { effect: EffectOn = ".." }
    record EffectOn { entity: i64 = "entityId", id: i64 = "effectId" }
    server Abilities = "abilities" { flags: i64 }
    client OwnAbilities = "abilities" {
        flags: u8,
        flying_speed: f64 = "flyingSpeed" [before(V1_16)],
        walking_speed: f64 = "walkingSpeed" [before(V1_16)],
    }

    server Attached = "attach_entity" {
        id: i64 = "entityId",
        vehicle: i64 = "vehicleId",
        /// From 1.9 the packet only ties leads.
        is_leash: Option<bool> = "leash" [before(V1_9)],
    }
    server Passengers = "set_passengers" [since(V1_9)] { vehicle: i64 = "entityId", passengers: List<i64> }
    server VehiclePlaced = "vehicle_move" [since(V1_9)] { x: f64, y: f64, z: f64, yaw: f64, pitch: f64 }
    client VehicleConfirm = "vehicle_move" [since(V1_9)] {
        x: f64,
        y: f64,
        z: f64,
        yaw: f64,
        pitch: f64,
        on_ground: bool = "onGround" [since(V1_21_4)],
    }
    client SteerVehicle = "steer_vehicle" [before(V1_21_2)] {
        left: f64 = "sideways",
        forward: f64,
        /// 1 jumps, and 2 gets off.
        flags: u8 = "jump",
    }

    client ReleaseUse = "block_dig" [zero("face", "sequence")] { status: u8, location: Origin }
    part Origin { x: i32, y: i32, z: i32 }

    watched ScriptMoved = "position" & "position_look" { x: f64, y: f64, z: f64 }
    watched ScriptLooked = "look" & "position_look" { yaw: f64, pitch: f64 }
    /// Any packet of movement, after which a client ends its tick.
    watched ScriptReported = "position" & "position_look" & "look" & "flying" {}
    watched ScriptEndedTick = "tick_end" [since(V1_21_2)] {}
}
