//! The packets that tell the server how the bot moves, in the order in which each release's client sends them.

use super::{Movement, reports_every_tick};
use crate::games::minecraft::packets::movement::{
    HeldKeys, Look, Move, MoveAndLook, MovementFlags, PlayerAction, PlayerInput, Still, TickEnd,
};
use crate::games::minecraft::physics::{Body, Controls, Input};
use crate::games::minecraft::release;
use crate::{Link, Outcome};

const TICKS_PER_REPEAT: u8 = 20;

/// What a packet of movement tells the server.
#[derive(Clone, Copy)]
pub(in super::super) enum Report {
    Move,
    Look,
    MoveAndLook,
    Still,
}

/// What the server has been told, so that only changes are sent.
#[derive(Default)]
pub(super) struct Told {
    keys: Controls,
    is_sprinting: bool,
    ticks_without_position: u8,
}

impl Told {
    /// Counts a tick, and returns whether it is time to repeat the position.
    fn is_position_stale(&mut self) -> bool {
        self.ticks_without_position = self.ticks_without_position.saturating_add(1);
        self.ticks_without_position >= TICKS_PER_REPEAT
    }
}

impl Movement {
    /// Sends one packet of movement, and ends its tick.
    pub fn report(&mut self, report: Report, link: &mut Link) -> Outcome {
        let Movement { body: Body { at: [x, y, z], on_ground, hit_wall, .. }, yaw, pitch, .. } = *self;
        let flags = MovementFlags { on_ground, hit_wall };
        match report {
            Report::Move => link.send(Move { x, y, z, on_ground, flags })?,
            Report::Look => link.send(Look { yaw, pitch, on_ground, flags })?,
            Report::MoveAndLook => link.send(MoveAndLook { x, y, z, yaw, pitch, on_ground, flags })?,
            Report::Still => link.send(Still { on_ground, flags })?,
        }
        if let Report::Move | Report::MoveAndLook = report {
            self.told.ticks_without_position = 0;
        }
        link.send_if_known(TickEnd {})
    }

    /// The report of a body at rest.
    pub(super) fn repeat(&mut self, link: &mut Link) -> Outcome {
        let is_due = !reports_every_tick(link) || self.told.is_position_stale();
        self.report(if is_due { Report::Move } else { Report::Still }, link)
    }

    /// Takes the head's new angles, and says what has changed in a tick.
    pub(super) fn report_tick(&mut self, before: &Body, input: Input, link: &mut Link) -> Outcome {
        let has_turned = input.yaw != self.yaw || input.pitch != self.pitch;
        self.yaw = input.yaw;
        self.pitch = input.pitch;
        self.tell_keys(input.controls, link)?;

        let has_moved = self.told.is_position_stale() || self.body.at != before.at;
        let tells_of_walls = release::of(link.protocol()) >= release::V1_21_2;
        let has_new_flags =
            self.body.on_ground != before.on_ground || (tells_of_walls && self.body.hit_wall != before.hit_wall);
        match (has_moved, has_turned) {
            (true, true) => self.report(Report::MoveAndLook, link),
            (true, false) => self.report(Report::Move, link),
            (false, true) => self.report(Report::Look, link),
            (false, false) if has_new_flags || reports_every_tick(link) => self.report(Report::Still, link),
            (false, false) => link.send_if_known(TickEnd {}),
        }
    }

    /// Says which keys have changed, and whether the bot has begun or ceased to sprint.
    pub(super) fn tell_keys(&mut self, keys: Controls, link: &mut Link) -> Outcome {
        let keys = Controls { use_item: false, ..keys };
        let told = std::mem::replace(&mut self.told.keys, keys);
        let release = release::of(link.protocol());
        if release < release::V1_21_2 {
            self.tell_sprinting(link)?;
        }
        if keys.sneak != told.sneak && release < release::V1_21_6 {
            self.act(if keys.sneak { "start_sneaking" } else { "stop_sneaking" }, link)?;
        }
        if keys != told {
            let Controls { forward, back, left, right, jump, sneak, sprint, .. } = keys;
            link.send_if_known(PlayerInput { inputs: HeldKeys { forward, back, left, right, jump, sneak, sprint } })?;
        }
        self.tell_sprinting(link)
    }

    fn tell_sprinting(&mut self, link: &mut Link) -> Outcome {
        if self.told.is_sprinting == self.body.is_sprinting {
            return Ok(());
        }
        self.told.is_sprinting = self.body.is_sprinting;
        self.act(if self.body.is_sprinting { "start_sprinting" } else { "stop_sprinting" }, link)
    }

    fn act(&self, action: &str, link: &mut Link) -> Outcome {
        link.send(PlayerAction { id: self.id, action })
    }

    /// Ends the tick of the script's packet, unless the script has shown that it does so itself.
    pub(super) fn script_reported(&self, link: &mut Link) -> Outcome {
        if self.script_ends_ticks { Ok(()) } else { link.send_if_known(TickEnd {}) }
    }
}
