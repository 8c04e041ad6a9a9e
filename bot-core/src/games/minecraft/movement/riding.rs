//! Being carried by a boat, a minecart or an animal. The server moves the vehicle, and the bot goes with it.

use super::{Movement, Report, State, shifted};
use crate::games::minecraft::packets::entities::{EntityMoved, Placement};
use crate::games::minecraft::packets::movement::{
    Attached, Passengers, RelativeAxes, SteerVehicle, VehicleConfirm, VehiclePlaced,
};
use crate::games::minecraft::physics::Controls;
use crate::games::minecraft::world::Units;
use crate::{Failure, Link, Outcome, cause};

/// What `attach_entity` names in place of a vehicle.
const NO_VEHICLE: i64 = -1;

impl Movement {
    fn rides(&self, vehicle: i64) -> bool {
        self.state == State::Riding(vehicle as i32)
    }

    pub fn is_riding(&self) -> bool {
        matches!(self.state, State::Riding(_))
    }

    pub(super) fn passengers_changed(&mut self, packet: Passengers, link: &mut Link) {
        if packet.passengers().any(|id| self.is_own(id)) {
            self.mount(packet.vehicle(), link);
        } else {
            self.dismount(packet.vehicle(), link);
        }
    }

    /// The same in 1.8, where the packet also ties leads.
    pub(super) fn attached(&mut self, packet: Attached, link: &mut Link) {
        if packet.is_leash() != Some(false) || !self.is_own(packet.id()) {
            return;
        }
        if packet.vehicle() != NO_VEHICLE {
            self.mount(packet.vehicle(), link);
        } else if let State::Riding(vehicle) = self.state {
            self.dismount(vehicle.into(), link);
        }
    }

    fn mount(&mut self, vehicle: i64, link: &mut Link) {
        let seen = link.world().and_then(|world| world.entity(vehicle)).map(|entity| entity.position);
        self.body.place(seen.map_or(self.body.at, |at| [at.x, at.y, at.z.unwrap_or_default()]));
        self.body.on_ground = false;
        self.body.is_sprinting = false;
        self.state = State::Riding(vehicle as i32);
        self.wake(link);
    }

    /// Ends the ride, if it is on that vehicle. The server then says where the bot stands.
    pub(super) fn dismount(&mut self, vehicle: i64, link: &mut Link) {
        if self.rides(vehicle) {
            self.state = State::Moving;
            self.body.on_ground = true;
            self.wake(link);
        }
    }

    pub(super) fn vehicle_moved(&mut self, packet: EntityMoved, units: Units) {
        if self.rides(packet.id()) {
            for (axis, steps) in self.body.at.iter_mut().zip([packet.dx(), packet.dy(), packet.dz()]) {
                *axis += steps as f64 * units.step;
            }
        }
    }

    pub(super) fn vehicle_teleported(&mut self, to: Placement, relative: Option<RelativeAxes>, units: Units) {
        if self.rides(to.id()) {
            let given = [to.x(), to.y(), to.z()].map(|axis| axis * units.place);
            let is_relative = relative.map_or([false; 3], |axes| [axes.x(), axes.y(), axes.z()]);
            self.body.at = [0, 1, 2].map(|axis| shifted(self.body.at[axis], given[axis], is_relative[axis]));
        }
    }

    /// The server has moved a vehicle that it takes the bot to be steering, and expects to hear the place back.
    pub(super) fn vehicle_placed(&mut self, packet: VehiclePlaced, link: &mut Link) -> Outcome {
        if !self.is_riding() {
            return Ok(());
        }
        let [x, y, z] = [packet.x(), packet.y(), packet.z()].map(|axis| shifted(0.0, axis, false));
        self.body.at = [x, y, z];
        link.send(VehicleConfirm { x, y, z, yaw: packet.yaw(), pitch: packet.pitch(), on_ground: false })
    }

    /// A passenger's tick: its keys and its head, but no position. A walk begins by sneaking, which gets it off.
    pub(super) fn ride(&mut self, link: &mut Link) -> Outcome {
        let mut keys = self.held().controls;
        if let Some(walking) = &mut self.walk {
            keys = Controls { sneak: walking.waits(link.now()), ..Controls::default() };
            if !keys.sneak {
                let refusal = Failure::new(cause::BLOCKED, "cannot walk: the server keeps the bot on its vehicle");
                self.end_walk(Err(refusal), link);
            }
        }
        self.tell_keys(keys, link)?;
        let push = |more: bool, less: bool| 0.98 * (f64::from(more) - f64::from(less));
        link.send_if_known(SteerVehicle {
            left: push(keys.left, keys.right),
            forward: push(keys.forward, keys.back),
            flags: u8::from(keys.jump) | u8::from(keys.sneak) << 1,
        })?;
        self.report(Report::Look, link)
    }
}
