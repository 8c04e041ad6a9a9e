//! The packets that tell the server how the bot moves, in the order in which each release's client sends them.

use super::{Movement, TICK, reports_every_tick};
use crate::games::minecraft::packets::movement::{
    HeldKeys, Look, Move, MoveAndLook, MovementFlags, PlayerAction, PlayerInput, Still, TickEnd,
};
use crate::games::minecraft::physics::{Body, Controls, Input};
use crate::games::minecraft::release;
use crate::{Link, Outcome};

const TICKS_PER_REPEAT: u8 = 20;
/// A client sends one report a tick, and servers that count them allow only a few more.
const MAX_EXTRA_REPORTS: u8 = 2;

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
    /// Reports that were sent between two ticks, and that no quiet tick has made up for yet.
    extra_reports: u8,
    /// The head has turned, and the next tick is to say so.
    owes_look: bool,
}

impl Told {
    /// For a tick that has nothing to say: whether an extra report stands in for it.
    fn make_up_for_extra(&mut self) -> bool {
        let had_extra = self.extra_reports > 0;
        self.extra_reports = self.extra_reports.saturating_sub(1);
        had_extra
    }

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
        if let Report::Look | Report::MoveAndLook = report {
            self.told.owes_look = false;
        }
        link.send_if_known(TickEnd {})
    }

    /// Tells of a turn of the head between two ticks.
    pub(super) fn report_look(&mut self, link: &mut Link) -> Outcome {
        if self.pause(link) == TICK {
            // An extra report of a body under way would be a tick in which it stood still.
            if !self.body.is_still() || self.told.extra_reports == MAX_EXTRA_REPORTS {
                self.told.owes_look = true;
                return Ok(());
            }
            self.told.extra_reports += 1;
        }
        self.report(Report::MoveAndLook, link)
    }

    /// Whether the server has yet to learn where the bot looks.
    pub fn owes_look(&self) -> bool {
        self.told.owes_look
    }

    /// The report of a body at rest.
    pub(super) fn repeat(&mut self, link: &mut Link) -> Outcome {
        if !reports_every_tick(link) {
            self.told.extra_reports = 0;
        }
        let is_position_due = !reports_every_tick(link) || self.told.is_position_stale();
        self.report_changes(is_position_due, self.told.owes_look, false, link)
    }

    fn report_changes(&mut self, has_moved: bool, has_turned: bool, has_new_flags: bool, link: &mut Link) -> Outcome {
        let report = match (has_moved, has_turned) {
            (true, true) => Report::MoveAndLook,
            (true, false) => Report::Move,
            (false, true) => Report::Look,
            (false, false) if has_new_flags => Report::Still,
            (false, false) => {
                if self.told.make_up_for_extra() || !reports_every_tick(link) {
                    return link.send_if_known(TickEnd {});
                }
                Report::Still
            }
        };
        self.report(report, link)
    }

    /// Takes the head's new angles, and says what has changed in a tick.
    pub(super) fn report_tick(&mut self, before: &Body, input: Input, link: &mut Link) -> Outcome {
        let has_turned = self.told.owes_look || input.yaw != self.yaw || input.pitch != self.pitch;
        // A verb has acted on where it turned the head, so a walk may turn it back only in the next tick.
        if !self.told.owes_look {
            self.yaw = input.yaw;
            self.pitch = input.pitch;
        }
        self.tell_keys(input.controls, link)?;

        let has_moved = self.told.is_position_stale() || self.body.at != before.at;
        let tells_of_walls = release::of(link.protocol()) >= release::V1_21_2;
        let has_new_flags =
            self.body.on_ground != before.on_ground || (tells_of_walls && self.body.hit_wall != before.hit_wall);
        self.report_changes(has_moved, has_turned, has_new_flags, link)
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
