//! Waiting for the server's evidence.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use bot_packets::bind::PacketView;
use bot_packets::{Packet, PacketIndex};
use futures::future::LocalBoxFuture;

use crate::engine::{Until, downcast_session};
use crate::{Bot, Link, Outcome, Session};

type Test<S, T> = Box<dyn FnMut(Option<&Packet>, &mut S, &mut Link) -> Option<T>>;

/// The things that a verb takes for an answer. Awaiting it gives the value of the first that happens, or `None` once
/// the patience has run out.
///
/// Each is tried after the session has seen a frame, and the verb goes on before the next frame is read. So nothing
/// slips between two answers. The closures must not call the bot.
#[must_use = "an answer is waited for only once it is awaited"]
pub struct Answer<'a, S, T> {
    bot: &'a Bot,
    patience: Duration,
    packets: Vec<PacketIndex>,
    tests: Vec<Test<S, T>>,
}

impl<'a, S: Session, T: 'static> Answer<'a, S, T> {
    pub(super) fn new(bot: &'a Bot, patience: Duration) -> Self {
        Answer { bot, patience, packets: Vec::new(), tests: Vec::new() }
    }

    /// A packet of this view for which `read` gives a value. Such packets are decoded while the verb waits.
    pub fn on<V: PacketView>(
        self,
        mut read: impl for<'p> FnMut(V::At<'p>, &mut S, &mut Link) -> Option<T> + 'static,
    ) -> Self {
        let packets = V::indexes(self.bot.worker().schema()).into_iter().collect();
        self.on_packets(packets, move |packet, session, link| read(V::of(packet), session, link))
    }

    /// [`Answer::on`] for packets that are named at run time.
    pub(crate) fn on_packets(
        mut self,
        packets: Vec<PacketIndex>,
        mut read: impl FnMut(&Packet, &mut S, &mut Link) -> Option<T> + 'static,
    ) -> Self {
        self.packets.extend(&packets);
        self.tests.push(Box::new(move |packet, session, link| {
            read(packet.filter(|packet| packets.contains(&packet.def.index))?, session, link)
        }));
        self
    }

    /// A state of the session or the world. It is tried at once, and after each packet and timer of the session.
    pub fn when(mut self, mut holds: impl FnMut(&mut S, &mut Link) -> Option<T> + 'static) -> Self {
        self.tests.push(Box::new(move |_, session, link| holds(session, link)));
        self
    }

    async fn wait(mut self) -> Outcome<Option<T>> {
        let mut first_value = move |packet: Option<&Packet>, session: &mut S, link: &mut Link| {
            self.tests.iter_mut().find_map(|test| test(packet, session, link))
        };
        let at_once = self.bot.change().session_as().map(|(session, link)| first_value(None, session, link))?;
        if at_once.is_some() {
            return Ok(at_once);
        }
        let answer = Rc::new(Cell::new(None));
        let found = answer.clone();
        let test = move |packet: Option<&Packet>, session: &mut dyn Session, link: &mut Link| {
            let session = downcast_session(session);
            let value = session.and_then(|session| first_value(packet, session, link));
            let is_answered = value.is_some();
            found.set(value);
            is_answered
        };
        let until = Until::Answer(Box::new(crate::engine::Watch { packets: self.packets, test: Box::new(test) }));
        self.bot.wait(self.bot.begin_wait(until, self.bot.worker().now(), self.patience)).await?;
        Ok(answer.take())
    }
}

impl<'a, S: Session, T: 'static> IntoFuture for Answer<'a, S, T> {
    type Output = Outcome<Option<T>>;
    type IntoFuture = LocalBoxFuture<'a, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(self.wait())
    }
}
