//! Numbered requests, for behaviours in Rust.

use std::time::Duration;

use bot_packets::schema::Sym;
use bot_packets::{Arg, Input, Members, Source, ToArg};

use super::Waiting;
use super::packets::NamedPacket;
use crate::engine::Wake;
use crate::{Bot, DEFAULT_TIMEOUT, Outcome};

/// A request's fields, and its number.
struct Numbered<'a> {
    fields: Arg<'a>,
    key: &'a str,
    number: Arg<'a>,
}

impl Members for Numbered<'_> {
    fn member(&self, name: &str) -> Arg<'_> {
        if name == self.key { self.number } else { self.fields.member(Sym::NONE, name) }
    }

    fn each<'a>(&'a self, visit: &mut dyn FnMut(&str, Arg<'a>)) {
        visit(self.key, self.number);
        for (name, value) in self.fields.members().into_iter().filter(|member| member.0 != self.key) {
            visit(&name, value);
        }
    }
}

impl Bot {
    /// Numbers a packet and sends it, and gives the answer with that number, as the protocol's `[requests]` table
    /// says. It is timed under the packet's name. A refusal fails with [`DENIED`](crate::cause::DENIED).
    pub fn request_named<'a>(&'a self, name: &'a str, fields: Arg<'a>) -> Waiting<'a, NamedPacket> {
        Waiting::new(self.clone(), DEFAULT_TIMEOUT, move |timeout| self.time(name, self.ask(name, fields, timeout)))
    }

    async fn ask(&self, name: &str, fields: Arg<'_>, timeout: Duration) -> Outcome<NamedPacket> {
        let request = self.prepare_request(None)?;
        let digits = request.number.to_string();
        let as_integer = Arg::Plain(Input::Int(request.number.get().into()));
        let number = if request.settings.id_as_text { digits.to_arg() } else { as_integer };
        self.send_named(name, Arg::Struct(&Numbered { fields, key: &request.settings.id, number }))?;

        let bot = self.clone();
        let replies = request.replies.clone();
        let number = request.number;
        let mut answers = self.listen(replies.clone(), None, move |news| match news {
            Wake::Packet(packet) if replies.contains(&packet.def.index) && bot.is_reply(packet, number) => {
                NamedPacket::of(packet, &bot.worker().setup.dialect).map(Some)
            }
            _ => Ok(None),
        });
        // The wait brings a refusal, the timeout or the loss of the connection, and the stream the packet.
        self.wait(self.await_reply(request, timeout)).await?;
        answers.recv().await
    }
}
