//! Which function of a session gets which packet. What a bot decodes follows from that.

use std::any::Any;
use std::rc::Rc;

use bot_net::{Interest, Sealed};
use bot_packets::bind::PacketView;
use bot_packets::{Codec, Packet, PacketIndex, Schema, Side};
use rustc_hash::FxHashMap;

use super::Worker;
use crate::{EventKind, Link, Outcome, Session, Topic, Topics};

/// For which bots a handler runs. A packet that no handler of a bot needs is not decoded for it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Need {
    /// Every bot. A handler for what the behaviour itself sends has this need too.
    Always,
    /// Only while [`Link::wants_chat`].
    Chat,
    /// A bot that tracks its [world](Link::world).
    World,
    /// A bot that [walks](Link::walks).
    Terrain,
    /// A bot whose session signs what it says.
    Signing,
    /// Only while a vehicle [carries](Link::set_riding) the bot.
    Riding,
    /// Only while something waits for that event.
    Event(EventKind),
    /// A bot that keeps any of these.
    Topics(&'static [Topic]),
}

/// A set of needs, a bit each. The low half holds the kinds of event, and the top byte the topics.
pub(super) type Audience = u32;

pub(super) const ALWAYS: Audience = 1 << 16;
const WORLD: Audience = 1 << 17;
const TERRAIN: Audience = 1 << 18;
const SIGNING: Audience = 1 << 19;
const RIDING: Audience = 1 << 20;
const FIRST_TOPIC: u32 = 24;

impl Need {
    fn audience(self) -> Audience {
        match self {
            Need::Always => ALWAYS,
            Need::Chat => EventKind::Chat.bit().into(),
            Need::World => WORLD,
            Need::Terrain => TERRAIN,
            Need::Signing => SIGNING,
            Need::Riding => RIDING,
            Need::Event(kind) => kind.bit().into(),
            Need::Topics(topics) => {
                topics.iter().fold(0, |all, &topic| all | Audience::from(Topics::of(topic).0) << FIRST_TOPIC)
            }
        }
    }
}

impl Link {
    /// The needs that this bot has now.
    #[inline]
    pub(crate) fn needs(&self) -> Audience {
        let world = if self.world.is_some() { WORLD } else { 0 };
        let terrain = if self.walks() { TERRAIN } else { 0 };
        let signing = if self.signs { SIGNING } else { 0 };
        let riding = if self.is_riding { RIDING } else { 0 };
        let topics = Audience::from(self.topics.0) << FIRST_TOPIC;
        ALWAYS | world | terrain | signing | riding | topics | Audience::from(self.wanted_events)
    }
}

type Handler<S> = Box<dyn Fn(&mut S, &Packet, &mut Link) -> Outcome>;
type SealedHandler<S> = Rc<dyn Fn(&mut S, &mut Sealed, &mut Link) -> Outcome>;

#[derive(Clone, Copy)]
struct Step {
    audience: Audience,
    handler: usize,
}

/// The table of a session `S`. The handlers of a packet run in the order in which they were added, until one fails.
pub struct Handlers<'s, S> {
    schema: &'s Schema,
    table: Table<S>,
    salvaged: Vec<PacketIndex>,
}

struct Table<S> {
    handlers: Vec<Handler<S>>,
    /// By packet index.
    steps: Vec<Vec<Step>>,
    sealed: Vec<(PacketIndex, SealedHandler<S>)>,
}

impl<'s, S: Session> Handlers<'s, S> {
    /// An empty table for the packets of this schema.
    pub fn new(schema: &'s Schema) -> Self {
        let steps = vec![Vec::new(); schema.unknown_index().get() + 1];
        Handlers { schema, table: Table { handlers: Vec::new(), steps, sealed: Vec::new() }, salvaged: Vec::new() }
    }

    /// Adds a handler for the packets that `V` covers. With a `watched` view, it hears what the behaviour has sent.
    ///
    /// An error ends the connection, or for a `watched` view goes to the behaviour.
    pub fn on<V: PacketView + 'static>(
        self,
        need: Need,
        handler: impl for<'a> Fn(&mut S, V::At<'a>, &mut Link) -> Outcome + 'static,
    ) -> Self {
        let packets = V::indexes(self.schema).into_iter().map(|index| (index, need.audience()));
        self.add(packets, Box::new(move |session, packet, link| handler(session, V::of(packet), link)))
    }

    /// [`Handlers::on`] for a handler that cannot fail.
    pub fn note<V: PacketView + 'static>(
        self,
        need: Need,
        handler: impl for<'a> Fn(&mut S, V::At<'a>, &mut Link) + 'static,
    ) -> Self {
        self.on::<V>(need, move |session, view, link| {
            handler(session, view, link);
            Ok(())
        })
    }

    /// For packets whose loss would leave the session's state wrong. If one cannot be decoded, its handlers still get
    /// [the part before the fault](Codec::part_before). Surplus bytes mean that it was misread, so they count as a fault too.
    pub fn salvage<V: PacketView + 'static>(mut self, need: Need) -> Self {
        let indexes = V::indexes(self.schema);
        self.salvaged.extend(&indexes);
        let count_surplus = |_: &mut S, packet: &Packet, link: &mut Link| {
            if let Some(surplus) = packet.get("_tail").as_bytes() {
                let name = &packet.def.name;
                let message = format!("`{name}` may be misread: {} bytes follow its last field", surplus.len());
                link.count_undecodable(name, &message);
            }
            Ok(())
        };
        self.add(indexes.into_iter().map(|index| (index, need.audience())), Box::new(count_surplus))
    }

    /// Adds a handler that every bot has for the packets that `V` covers, and that gets them neither inflated nor
    /// decoded. It runs after any other handlers of the packet.
    pub fn on_sealed<V: PacketView>(
        self,
        handler: impl Fn(&mut S, &mut Sealed, &mut Link) -> Outcome + 'static,
    ) -> Self {
        let packets = V::indexes(self.schema);
        self.add_sealed(packets, Rc::new(handler))
    }

    fn add_sealed(mut self, packets: Vec<PacketIndex>, handler: SealedHandler<S>) -> Self {
        self.table.sealed.extend(packets.into_iter().map(|index| (index, handler.clone())));
        self
    }

    /// Adds one handler for server packets that are named at run time, and for their descendants. It runs once for a
    /// packet, however many of the names cover it.
    pub(crate) fn on_named(
        self,
        names: &[(Need, String)],
        handler: impl Fn(&mut S, &Packet, &mut Link) -> Outcome + 'static,
    ) -> Self {
        let mut audiences: FxHashMap<PacketIndex, Audience> = FxHashMap::default();
        for (need, name) in names {
            for def in self.schema.family(Side::Server, name) {
                *audiences.entry(def.index).or_default() |= need.audience();
            }
        }
        self.add(audiences, Box::new(handler))
    }

    /// Adds the whole table of a session inside this one. `inner` gives that session, unless it is not to see the packet.
    pub(crate) fn include(
        self,
        routes: Routes,
        inner: for<'a> fn(&'a mut S, PacketIndex) -> Option<&'a mut dyn Session>,
    ) -> Self {
        let audiences = self.schema.packets().iter().map(|def| (def.index, routes.audiences[def.index.get()]));
        let packets: Vec<_> = audiences.filter(|&(_, audience)| audience != 0).collect();
        let sealed =
            self.schema.packets().iter().map(|def| def.index).filter(|&index| routes.sealed.has(index)).collect();
        let routes = Rc::new(routes);
        let same_routes = routes.clone();
        let handler = move |session: &mut S, packet: &Packet, link: &mut Link| match inner(session, packet.def.index) {
            Some(session) => routes.dispatch(session, packet, link),
            None => Ok(()),
        };
        let sealed_handler =
            move |session: &mut S, packet: &mut Sealed, link: &mut Link| match inner(session, packet.index) {
                Some(session) => same_routes.dispatch_sealed(session, packet, link),
                None => Ok(()),
            };
        self.add(packets, Box::new(handler)).add_sealed(sealed, Rc::new(sealed_handler))
    }

    /// Adds a function that runs once after each server packet that a handler added so far has had. Handlers that
    /// are added later do not bring it about, which keeps it off hot packets.
    pub fn after_each(self, hook: impl Fn(&mut S, &Packet, &mut Link) -> Outcome + 'static) -> Self {
        let received = self.schema.packets().iter().filter(|def| def.side == Side::Server);
        let audiences = received.map(|def| (def.index, audience_of(&self.table.steps[def.index.get()])));
        let packets: Vec<_> = audiences.filter(|&(_, audience)| audience != 0).collect();
        self.add(packets, Box::new(hook))
    }

    fn add(mut self, packets: impl IntoIterator<Item = (PacketIndex, Audience)>, handler: Handler<S>) -> Self {
        for (index, audience) in packets {
            self.table.steps[index.get()].push(Step { audience, handler: self.table.handlers.len() });
        }
        self.table.handlers.push(handler);
        self
    }

    /// The table as [`Game::routes`](crate::Game::routes) returns it.
    pub fn finish(self) -> Routes {
        let audiences = self.table.steps.iter().map(|steps| audience_of(steps)).collect();
        let mut sealed = Interest::none(self.schema);
        sealed.extend(self.table.sealed.iter().map(|(index, _)| *index));
        Routes { audiences, salvaged: self.salvaged, sealed, table: Box::new(self.table) }
    }
}

fn audience_of(steps: &[Step]) -> Audience {
    steps.iter().fold(0, |all, step| all | step.audience)
}

/// A finished table of [`Handlers`], which the bots of a thread share.
pub struct Routes {
    /// By packet index.
    audiences: Box<[Audience]>,
    salvaged: Vec<PacketIndex>,
    /// The packets that a handler takes as they came.
    pub(crate) sealed: Interest,
    table: Box<dyn Dispatch>,
}

trait Dispatch {
    fn dispatch(&self, session: &mut dyn Session, packet: &Packet, link: &mut Link) -> Outcome;

    fn dispatch_sealed(&self, session: &mut dyn Session, packet: &mut Sealed, link: &mut Link) -> Outcome;
}

fn as_own<S: Session>(session: &mut dyn Session) -> &mut S {
    let session: &mut dyn Any = session;
    session.downcast_mut().expect("a game's handlers are for its own type of session")
}

impl<S: Session> Dispatch for Table<S> {
    fn dispatch(&self, session: &mut dyn Session, packet: &Packet, link: &mut Link) -> Outcome {
        let session = as_own(session);
        let needs = link.needs();
        for step in &self.steps[packet.def.index.get()] {
            if step.audience & needs != 0 {
                self.handlers[step.handler](session, packet, link)?;
            }
        }
        Ok(())
    }

    fn dispatch_sealed(&self, session: &mut dyn Session, packet: &mut Sealed, link: &mut Link) -> Outcome {
        let session = as_own(session);
        for (index, handler) in &self.sealed {
            if *index == packet.index {
                handler(session, packet, link)?;
            }
        }
        Ok(())
    }
}

/// The table of a thread whose bots have no session.
struct NoHandlers;

impl Dispatch for NoHandlers {
    fn dispatch(&self, _: &mut dyn Session, _: &Packet, _: &mut Link) -> Outcome {
        Ok(())
    }

    fn dispatch_sealed(&self, _: &mut dyn Session, _: &mut Sealed, _: &mut Link) -> Outcome {
        Ok(())
    }
}

impl Routes {
    /// A table that handles no packet.
    pub(crate) fn empty(schema: &Schema) -> Routes {
        Routes {
            audiences: vec![0; schema.unknown_index().get() + 1].into(),
            salvaged: Vec::new(),
            sealed: Interest::none(schema),
            table: Box::new(NoHandlers),
        }
    }

    /// Whether a bot with these [needs](Link::needs) has a handler for the packet.
    #[inline]
    pub(crate) fn handles(&self, packet: PacketIndex, needs: Audience) -> bool {
        self.audiences[packet.get()] & needs != 0
    }

    /// Whether the packet's handlers take a part of it; see [`Handlers::salvage`].
    pub(crate) fn salvages(&self, packet: PacketIndex) -> bool {
        self.salvaged.contains(&packet)
    }

    /// Runs the packet's handlers.
    #[inline]
    pub(crate) fn dispatch(&self, session: &mut dyn Session, packet: &Packet, link: &mut Link) -> Outcome {
        self.table.dispatch(session, packet, link)
    }

    /// Runs the handlers that take the packet as it came.
    pub(crate) fn dispatch_sealed(&self, session: &mut dyn Session, packet: &mut Sealed, link: &mut Link) -> Outcome {
        self.table.dispatch_sealed(session, packet, link)
    }
}

impl Worker {
    /// What is decoded for a bot with these needs whose behaviour listens to no packet. Such bots share one set.
    pub(super) fn base_interest(&self, needs: Audience) -> Interest {
        let work_out = || {
            let mut interest = self.setup.dialect.required().clone();
            let received = self.schema().packets().iter().filter(|def| def.side == Side::Server);
            let is_handled = |&index: &PacketIndex| self.routes.handles(index, needs) || self.routes.sealed.has(index);
            interest.extend(received.map(|def| def.index).filter(is_handled));
            interest
        };
        self.base_interests.borrow_mut().entry(needs).or_insert_with(work_out).clone()
    }

    /// Shows a session a packet that something else has sent on its link, if it watches for that one.
    #[inline]
    pub(crate) fn show_sent(
        &self,
        session: &mut dyn Session,
        index: PacketIndex,
        body: &[u8],
        link: &mut Link,
    ) -> Outcome {
        if !self.routes.handles(index, link.needs()) {
            return Ok(());
        }
        let codec = Codec { schema: self.schema(), encoding: link.wire.codec().encoding };
        let mut tape = self.sent_tape.borrow_mut();
        let Ok(packet) = codec.decode(codec.schema.packet(index), body, &mut tape) else { return Ok(()) };
        self.routes.dispatch(session, &packet, link)
    }
}
