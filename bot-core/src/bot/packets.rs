//! Sending packets, and waiting for packets and events: as generated structs, or by name in any protocol.

use std::any::type_name;
use std::pin::pin;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use bot_net::{Dialect, Interest};
use bot_packets::typed::TypedPacket;
use bot_packets::{Arg, Fit, Packet, PacketDef, PacketIndex};
use futures::StreamExt;
use futures::future::{Either, select};
use serde::de::DeserializeOwned;
use serde_json::Value as Json;

use super::Waiting;
use crate::engine::Wake;
use crate::{Bot, DEFAULT_TIMEOUT, Event, EventKind, Failure, Outcome, Subscription, cause};

/// A received packet that needs no generated struct.
#[derive(Clone)]
pub struct NamedPacket {
    dialect: Arc<Dialect>,
    index: PacketIndex,
    fields: Json,
}

impl NamedPacket {
    pub(super) fn of(packet: &Packet, dialect: &Arc<Dialect>) -> Outcome<NamedPacket> {
        let fields = serde_json::to_value(packet.fields).map_err(|error| Failure::script(error.to_string()))?;
        Ok(NamedPacket { dialect: dialect.clone(), index: packet.def.index, fields })
    }

    fn def(&self) -> &PacketDef {
        self.dialect.schema().packet(self.index)
    }

    /// Its own name, which may be that of a descendant of the packet that was asked for.
    pub fn name(&self) -> &str {
        &self.def().name
    }

    /// All its fields, as `sockbot decode --json` shows them: bytes in hexadecimal, and enums as their labels.
    pub fn fields(&self) -> &Json {
        &self.fields
    }

    /// One field. A name that the packet does not declare is an error, and so is a value of another type. Ask for an
    /// `Option` if the field may be absent.
    pub fn get<T: DeserializeOwned>(&self, field: &str) -> Outcome<T> {
        let schema = self.dialect.schema();
        let record = self.def().record;
        if !schema.declares(record, field) {
            return Err(Failure::script(format!("in `{}`, {}", self.name(), schema.no_such_field(record, field))));
        }
        T::deserialize(&self.fields[field])
            .map_err(|error| Failure::script(format!("`{}.{field}`: {error}", self.name())))
    }
}

/// Only the name, since fields may hold secrets.
impl std::fmt::Debug for NamedPacket {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("NamedPacket").field("name", &self.name()).finish_non_exhaustive()
    }
}

/// One packet's name, or an array or slice of them. Each also stands for the packets that inherit from it.
pub trait PacketNames {
    /// The names, in any order.
    fn names(&self) -> &[&str];
}

impl PacketNames for &str {
    fn names(&self) -> &[&str] {
        std::slice::from_ref(self)
    }
}

impl PacketNames for &[&str] {
    fn names(&self) -> &[&str] {
        self
    }
}

impl<const N: usize> PacketNames for [&str; N] {
    fn names(&self) -> &[&str] {
        self
    }
}

impl Bot {
    /// Queues a generated packet. It never waits, so no answer slips between it and an `expect`.
    pub fn send(&self, packet: &impl TypedPacket) -> Outcome {
        let (name, fields) = packet.parts();
        self.send_fields(name, &fields, Fit::Exact)
    }

    /// Queues a packet by name, with [`fields!`](crate::fields) or [`Arg::Json`]. It refuses missing, undeclared and
    /// out-of-range fields; [`Bot::send_fields`] can be more lenient.
    pub fn send_named(&self, name: &str, fields: Arg) -> Outcome {
        self.send_fields(name, &fields, Fit::Exact)
    }

    /// Whether this version of the protocol has a packet of that name.
    pub fn has(&self, name: &str) -> bool {
        self.worker().setup.has_packet(name)
    }

    /// The incoming packets of one generated struct, or all of them through `ServerPacket`. A packet that does not
    /// fit the type, as in another version, fails the bot.
    pub fn packets<P: TypedPacket + 'static>(&self) -> Subscription<P> {
        let defs = self.worker().schema().packets().iter();
        let wanted = defs.filter(|def| def.side == P::SIDE && P::takes(&def.name, &def.ancestors));
        self.listen_to_packets(wanted.map(|def| def.index).collect(), |packet| {
            P::from_packet(packet).map_err(|error| {
                Failure::script(format!("`{}` does not fit {}: {error}", packet.def.name, type_name::<P>()))
            })
        })
    }

    /// The incoming packets of those names. A name that the protocol lacks is an error which stops the run.
    pub fn packets_named(&self, names: impl PacketNames) -> Outcome<Subscription<NamedPacket>> {
        let families = names.names().iter().map(|name| self.worker().family(name)).collect::<Outcome<Vec<_>>>()?;
        if families.is_empty() {
            return Err(Failure::script("give the name of at least one packet"));
        }
        let dialect = self.worker().setup.dialect.clone();
        Ok(self.listen_to_packets(families.concat().into(), move |packet| NamedPacket::of(packet, &dialect)))
    }

    fn listen_to_packets<T: 'static>(
        &self,
        wanted: Rc<[PacketIndex]>,
        read: impl Fn(&Packet) -> Outcome<T> + 'static,
    ) -> Subscription<T> {
        let mut interest = Interest::none(self.worker().schema());
        interest.extend(wanted.iter().copied());
        self.listen(wanted, None, move |news| match news {
            Wake::Packet(packet) if interest.has(packet.def.index) => read(packet).map(Some),
            _ => Ok(None),
        })
    }

    /// The events of one kind.
    pub fn events(&self, kind: EventKind) -> Subscription<Event> {
        self.listen(Rc::default(), Some(kind), move |news| match news {
            Wake::Event(event) if event.kind() == kind => Ok(Some(event.clone())),
            _ => Ok(None),
        })
    }

    /// The next packet of a generated type for which `wanted` holds.
    pub fn expect<'a, P: TypedPacket + 'static>(&'a self, wanted: impl FnMut(&P) -> bool + 'a) -> Waiting<'a, P> {
        Waiting::new(self.clone(), DEFAULT_TIMEOUT, async move |timeout| {
            self.packets().first(wanted, timeout).await.map_err(|failure| {
                if failure.cause != cause::TIMEOUT {
                    return failure;
                }
                // The type may stand for hundreds of packets, or for none in this version.
                let message = format!("no {} came within {}", type_name::<P>(), humantime::format_duration(timeout));
                Failure { message, ..failure }
            })
        })
    }

    /// The next packet of those names for which `wanted` holds.
    pub fn expect_named<'a>(
        &'a self,
        names: impl PacketNames + 'a,
        wanted: impl FnMut(&NamedPacket) -> bool + 'a,
    ) -> Waiting<'a, NamedPacket> {
        Waiting::new(self.clone(), DEFAULT_TIMEOUT, async move |timeout| {
            self.packets_named(names)?.first(wanted, timeout).await
        })
    }

    /// The next event of that kind for which `wanted` holds.
    pub fn expect_event<'a>(&'a self, kind: EventKind, wanted: impl FnMut(&Event) -> bool + 'a) -> Waiting<'a, Event> {
        Waiting::new(self.clone(), DEFAULT_TIMEOUT, async move |timeout| self.events(kind).first(wanted, timeout).await)
    }
}

impl<T> Subscription<T> {
    /// The next item. Unlike the stream's `next`, it fails after a timeout or with the connection.
    pub fn recv(&mut self) -> Waiting<'_, T> {
        Waiting::new(self.bot().clone(), DEFAULT_TIMEOUT, move |timeout| self.first(|_| true, timeout))
    }

    async fn first(&mut self, mut wanted: impl FnMut(&T) -> bool, timeout: Duration) -> Outcome<T> {
        let bot = self.bot().clone();
        let since = bot.now();
        loop {
            // The stream brings the items. The wait brings the timeout and the loss of the connection, and tells the
            // engine that the server owes an answer.
            let wait = pin!(bot.wait(bot.begin_wait(self.until(), since, timeout)));
            match select(self.next(), wait).await {
                Either::Left((Some(item), _)) if wanted(&item) => return Ok(item),
                Either::Left(_) => {}
                Either::Right((outcome, _)) => outcome?,
            }
        }
    }
}
