//! Everything that a connection's bytes depend on: state, compression, cipher and text encoding.

mod forward;
mod lane;
mod layered;
mod parts;
mod read;
mod sealed;
mod write;

use std::sync::Arc;

use bot_packets::{Codec, Encoding, PacketDef, PacketIndex, Side, StateId, Tape};
pub(crate) use forward::Overheard;
use lane::Lane;
pub use sealed::{KeptBody, Received, Sealed};

use crate::transform::Unmade;
use crate::{Cipher, CipherKey, Dialect, Envelope, FrameError, SendError};

/// A passive follower of one connection. It is shown both directions, through [`Wire::read`] and [`Wire::write`], and
/// changes between one frame and the next as the protocol's rules say.
pub struct Wire {
    dialect: Arc<Dialect>,
    /// By sender.
    lanes: [Lane; 2],
    threshold: Option<u32>,
    encoding: &'static Encoding,
    stated_number: Option<i32>,
}

/// One frame, deciphered and inflated.
#[derive(Debug, Clone, Copy)]
pub struct Frame<'a> {
    /// Who sent it.
    pub from: Side,
    /// The state it was sent in.
    pub state: StateId,
    /// The packet id that it states.
    pub id: u32,
    /// [`Schema::unknown_index`](bot_packets::Schema::unknown_index) if the id has no definition.
    pub index: PacketIndex,
    /// The bytes of the packet's fields.
    pub body: &'a [u8],
    /// What else it takes to write the same frame again.
    pub envelope: Envelope,
    /// The text encoding it was sent in.
    pub encoding: &'static Encoding,
}

impl Wire {
    /// Follows a connection from its first byte.
    pub fn new(dialect: Arc<Dialect>) -> Self {
        let mut wire = Wire::without_cipher(dialect);
        for sender in Side::BOTH {
            let cipher = wire.dialect.start_cipher(sender).unwrap_or_else(|error| Some(Box::new(Unmade(error))));
            wire.lanes[sender as usize].set_cipher(cipher);
        }
        wire
    }

    fn without_cipher(dialect: Arc<Dialect>) -> Self {
        let mut lanes = <[Lane; 2]>::default();
        for lane in &mut lanes {
            lane.state = dialect.first_state;
        }
        Wire { encoding: dialect.encoding, dialect, lanes, threshold: None, stated_number: None }
    }

    /// The protocol that it speaks.
    pub fn dialect(&self) -> &Arc<Dialect> {
        &self.dialect
    }

    /// Encodes and decodes bodies in the text encoding that holds now.
    #[inline]
    pub fn codec(&self) -> Codec<'_> {
        Codec { schema: self.dialect.schema(), encoding: self.encoding }
    }

    /// The state in which `from` sends its next frame.
    #[inline]
    pub fn state(&self, from: Side) -> StateId {
        self.lanes[from as usize].state
    }

    /// Whether [`Wire::read`] has frames of a container or a split message to give, even without more input.
    #[inline]
    pub fn holds_frames(&self, from: Side) -> bool {
        let backlog = self.lanes[from as usize].backlog.as_ref();
        backlog.is_some_and(|backlog| backlog.contained.is_some() || !backlog.ready.is_empty())
    }

    /// The protocol number that the client's handshake stated.
    pub fn stated_number(&self) -> Option<i32> {
        self.stated_number
    }

    /// Goes on in another version of the same protocol.
    pub fn change_dialect(&mut self, dialect: Arc<Dialect>) {
        for lane in &mut self.lanes {
            lane.state = dialect.schema().state(self.dialect.schema().state_name(lane.state)).unwrap_or_default();
        }
        self.dialect = dialect;
    }

    /// Enciphers one direction from its next frame on, for keys that do not travel in clear.
    pub fn set_cipher(&mut self, from: Side, cipher: Box<dyn Cipher>) {
        self.lanes[from as usize].set_cipher(Some(cipher));
    }

    /// The packet of that name which `from` can send now.
    #[inline]
    pub fn resolve(&self, from: Side, name: &str) -> Result<&PacketDef, SendError> {
        let schema = self.dialect.schema();
        let state = self.state(from);
        schema.by_name(state, from, name).ok_or_else(|| match schema.family(from, name).next() {
            Some(_) => SendError::WrongState { name: name.into(), state: schema.state_name(state).into() },
            None => SendError::NoSuchPacket(schema.no_such_packet(from, name)),
        })
    }

    #[inline]
    fn index_of(&self, from: Side, id: u32) -> PacketIndex {
        let schema = self.dialect.schema();
        schema.id_table(self.state(from), from).get(id as usize).copied().unwrap_or(schema.unknown_index())
    }

    /// Applies the rules of a packet that has just passed. A container is opened only if it was `read_from` a side.
    #[inline(always)]
    fn follow(&mut self, index: PacketIndex, body: &[u8], read_from: Option<Side>) -> Result<(), FrameError> {
        if self.dialect.rules(index).effects.is_empty() { Ok(()) } else { self.apply_effects(index, body, read_from) }
    }

    #[inline(never)]
    fn apply_effects(&mut self, index: PacketIndex, body: &[u8], read_from: Option<Side>) -> Result<(), FrameError> {
        let schema = self.dialect.schema();
        let mut tape = Tape::default();
        let codec = Codec { schema, encoding: self.encoding };
        let packet = codec.decode(schema.packet(index), body, &mut tape).map_err(FrameError::Switch)?;
        for effect in &self.dialect.rules(index).effects {
            let rule = &effect.rule;
            let number = |field: &String| packet.get(field).as_i64();
            if !rule.when.iter().all(|(field, &wanted)| number(field) == Some(wanted)) {
                continue;
            }
            for ((lane, state), sender) in self.lanes.iter_mut().zip(effect.states).zip(Side::BOTH) {
                lane.state = state.unwrap_or(lane.state);
                if let (Some(maker), Some(cipher)) = (&effect.cipher, &rule.cipher) {
                    lane.set_cipher(maker.make(&self.dialect, sender, CipherKey::Field(&packet, &cipher.key))?);
                }
            }
            if let Some(field) = &rule.compress_from {
                self.threshold = number(field).and_then(|it| it.try_into().ok());
            }
            if let Some(field) = &rule.number_from {
                self.stated_number = number(field).and_then(|it| it.try_into().ok());
            }
            if let (Some(field), Some(from)) = (&rule.frames_in, read_from) {
                self.lanes[from as usize].unpack(packet.get(field), self.dialect.max_inflated)?;
            }
            self.encoding = effect.encoding.unwrap_or(self.encoding);
        }
        Ok(())
    }
}

#[test]
#[cfg(target_pointer_width = "64")]
fn a_wire_stays_small_since_every_bot_has_one() {
    assert!(size_of::<Wire>() <= 128);
}
