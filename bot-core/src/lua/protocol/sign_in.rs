//! A session's `sign_in`: a coroutine that runs before the connection opens, and waits for its HTTP requests.

use std::any::Any;

use mlua::{FromLua, IntoLuaMulti, Table};

use super::session::LuaSession;
use crate::lua::web::{destination_of, fill_answer, request_of};
use crate::{Failure, HttpResponse, Link, Outcome};

impl LuaSession {
    /// Runs it until it waits or ends. `reply` is what its last wait gives.
    pub(super) fn advance_sign_in(&mut self, link: &mut Link, reply: impl IntoLuaMulti) -> Outcome {
        let vm = self.live(link)?.vm.clone();
        let lua = &vm.host.vm.lua;
        let step = Table::from_lua(self.turn(link, "sign_in", reply)?, lua)?;
        if let Some(destination) = step.raw_get::<Option<Table>>("destination")? {
            return link.signed_in(destination_of(&destination)?);
        }
        let (request, timeout) = request_of(lua, &step.raw_get("request")?)?;
        link.resume_after_http(request, timeout);
        Ok(())
    }

    /// Gives it the outcome of its request. A failure is raised in the script, which may catch it.
    pub(super) fn resume_sign_in(&mut self, outcome: Box<dyn Any>, link: &mut Link) -> Outcome {
        let outcome = outcome.downcast::<Outcome<HttpResponse>>().expect("a Lua session awaits nothing else");
        match *outcome {
            Ok(response) => {
                let vm = self.live(link)?.vm.clone();
                let answer = vm.host.vm.lua.create_table()?;
                fill_answer(&vm.host.vm.lua, &answer, &response)?;
                self.advance_sign_in(link, (true, answer))
            }
            Err(Failure { cause, message }) => self.advance_sign_in(link, (false, cause.name(), message)),
        }
    }
}
