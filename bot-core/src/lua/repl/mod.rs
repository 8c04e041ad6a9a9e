//! A live bot that runs Lua a statement at a time.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use bot_net::recording::Recorder;
use bot_packets::{Codec, Side, text_file};
use mlua::{Function, Table, Value};
use tokio::sync::mpsc::UnboundedReceiver;

use super::{Host, Loaded, Script};
use crate::engine::Shared;
use crate::engine::Worker;
use crate::engine::{self, Engine};
use crate::system::on_local_runtime;
use crate::{Bot, Failure, Outcome, Setup, Vars, cause};

/// What the person at the prompt asks for.
#[derive(Debug)]
pub enum Request {
    /// To be sent once for each [`Reply`] but `Methods`.
    Line(String),
    /// Ends the wait of the statement that is running.
    Cancel,
    /// Ends the bot.
    Quit,
}

/// What the prompt is told.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Reply {
    /// The names of `bot`'s methods. It comes first.
    Methods(Vec<String>),
    /// The next statement can be typed.
    Ready,
    /// The statement was not run: send it again with its next line.
    Unfinished,
    /// The statement ended in this error.
    Failed(String),
}

/// Runs on this thread until the bot has ended. Results, and packets if `shows_packets`, go to `setup.print`.
pub fn converse(
    mut setup: Setup,
    vars: &Vars,
    shows_packets: bool,
    mut requests: UnboundedReceiver<Request>,
    reply: impl Fn(Reply) + 'static,
) -> Outcome {
    // A recorder sees both directions, and learns the values of their secret fields before they can be printed.
    let learner = Recorder::masking(setup.dialect.clone(), setup.secrets().clone(), std::io::sink());
    setup.recorder.get_or_insert(learner);
    let conversation = async {
        let worker = Worker::new(Arc::new(setup), Shared::new(None, Duration::ZERO), Side::Client, Arc::default());
        let host = Host::new(worker.clone())?;
        let line = Rc::default();
        let bot = Bot::new(worker.clone(), 1, None);
        let console = console(&host, shows_packets, Rc::clone(&line), reply)?;
        // There is no telling what will be typed.
        bot.will_walk();
        bot.track();
        bot.keep_all(crate::Topics::ALL);
        let driver = host.driver(&load(&host, vars, console)?, bot.clone());
        engine::spawn(Engine::new(bot.clone(), driver), None);
        let wake = |outcome| {
            let wait = host.context.bot(Some(bot.id())).ok().and_then(|it| it.main_wait());
            if let Some(wait) = wait {
                bot.decide_wait(wait, outcome);
            }
        };
        let listen = async {
            loop {
                match requests.recv().await {
                    Some(Request::Line(text)) => {
                        line.set(Some(text));
                        wake(Ok(()));
                    }
                    Some(Request::Cancel) => wake(Err(Failure::new(cause::CANCELLED, "interrupted"))),
                    Some(Request::Quit) | None => break bot.quit(),
                }
            }
        };
        let save_stores = async {
            loop {
                tokio::time::sleep(Duration::from_millis(100)).await;
                host.save_stores();
            }
        };
        tokio::select! {
            () = listen => worker.all_ended().await,
            () = save_stores => {}
            () = worker.all_ended() => {}
        }
        host.close_stores();
        let failed = worker.metrics().failures.pop_first();
        let failed = failed.map(|(cause, mut group)| Failure {
            cause: crate::Cause::named(&cause),
            message: group.messages.remove(0),
        });
        let failed = failed.or_else(|| worker.shared.fatal.get().cloned());
        failed.map_or(Ok(()), |failure| Err(worker.setup.masked_failure(&failure)))
    };
    on_local_runtime(conversation).map_err(|error| Failure::script(format!("cannot start a runtime: {error}")))?
}

/// What `prompt.lua` is given beside its bot.
fn console(
    host: &Host,
    shows_packets: bool,
    line: Rc<Cell<Option<String>>>,
    reply: impl Fn(Reply) + 'static,
) -> mlua::Result<Table> {
    let lua = &host.vm.lua;
    let schema = host.context.worker.schema();
    let console: Table = host.call("tools", ())?;
    reply(Reply::Methods(console.get::<BTreeMap<String, Value>>("Bot")?.into_keys().collect()));
    // A container's frames are shown one by one, and its own bytes would give their secrets away.
    let containers: Vec<_> = host.context.worker.setup.dialect.containers().map(|def| &def.name).collect();
    let incoming = schema.packets().iter().filter(|def| def.side == Side::Server && !containers.contains(&&def.name));
    let incoming = incoming.map(|def| (def.name.as_str(), true));
    console.set("packets", lua.create_table_from(incoming)?)?;
    let secrets = schema.records().flat_map(|it| &it.1.fields).filter(|field| field.secret);
    console.set("secrets", lua.create_table_from(secrets.map(|field| (schema.name(field.name), true)))?)?;
    let known = host.context.worker.setup.secrets().clone();
    let encoding = Codec::new(schema).encoding;
    let mask = move |lua: &mlua::Lua, bytes: mlua::BString| {
        // A Lua string holds either text or a field's bytes.
        let masked = known.mask_bytes(&bytes, encoding).unwrap_or_else(|| bytes.into());
        match str::from_utf8(&masked) {
            Ok(text) => lua.create_string(&*known.mask_text(text)),
            Err(_) => lua.create_string(&masked),
        }
    };
    console.set("mask", lua.create_function(mask)?)?;
    console.set("shows_packets", shows_packets)?;
    console.set("take_line", lua.create_function(move |_, ()| Ok(line.take()))?)?;
    let answer = move |_: &_, (is_unfinished, error): (bool, Option<mlua::BString>)| {
        let settled = if is_unfinished { Reply::Unfinished } else { Reply::Ready };
        reply(error.map_or(settled, |error| Reply::Failed(error.to_string())));
        Ok(())
    };
    console.set("reply", lua.create_function(answer)?)?;
    Ok(console)
}

fn load(host: &Host, vars: &Vars, console: Table) -> Outcome<Rc<Loaded>> {
    let script = Script::with_modules("prompt", include_str!("prompt.lua"), |file| text_file::read(file.as_ref()));
    let script = Arc::new(script.map_err(|error| Failure::script(error.to_string()))?);
    let plain = host.load(&script, vars)?;
    let instantiate = host.vm.lua.create_function(move |_, identity: (u64, String)| {
        let (function, own): (Option<Function>, Value) = plain.instantiate.call(identity)?;
        Ok((function.map(|function| function.call::<Function>(&console)).transpose()?, own))
    })?;
    Ok(Loaded::new(&script, instantiate))
}
