//! `sockbot repl`

mod completion;
mod keyboard;

use std::io::IsTerminal;

use bot_core::Setup;
use bot_core::repl::{Reply, Request, converse};
use keyboard::{Keyboard, Typed};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use crate::live::Interrupts;
use crate::scenario::{BotFlags, Scenario};
use crate::{Error, Exit, console};

#[derive(clap::Args)]
pub struct Args {
    /// The server, as HOST:PORT
    #[arg(short, long)]
    target: String,
    #[command(flatten)]
    bot: BotFlags,
    /// Start offline, to type `bot:connect()` and log in by hand
    #[arg(long)]
    offline: bool,
    /// Follow a server that sends the bot on to this other host
    #[arg(long, value_name = "HOST")]
    allow_host: Vec<String>,
}

/// The command's side of the conversation. The bot and the keyboard each have a thread, so that neither stops the other.
struct Prompt {
    requests: UnboundedSender<Request>,
    replies: UnboundedReceiver<Reply>,
    interrupts: Interrupts,
    keyboard: Keyboard,
    is_interactive: bool,
}

pub async fn run(args: Args, quiet: bool) -> Result<Exit, Error> {
    let mut scenario = Scenario { allow_hosts: args.allow_host, ..Scenario::default() };
    let vars = args.bot.apply(&mut scenario);
    let mut setup = Setup::resolve(scenario.protocol()?, &args.target, &scenario.game).await?;
    setup.check_packets()?;
    scenario.configure(&mut setup);
    setup.accounts = scenario.accounts()?;
    setup.print = Box::new(console::print);
    let dialect = setup.dialect.clone();
    let is_interactive = std::io::stdin().is_terminal();
    let first = (!args.offline).then_some(if setup.game.is_some() { "bot:join()" } else { "bot:connect()" });
    if is_interactive {
        console::log(&format!("{} at {}. Type help to see what is here.", dialect.protocol.name, setup.target));
    }

    let secrets = setup.secrets().clone();
    let (requests, inbox) = unbounded_channel();
    let (outbox, mut replies) = unbounded_channel();
    let bot =
        tokio::task::spawn_blocking(move || converse(setup, &vars, !quiet, inbox, move |it| drop(outbox.send(it))));
    let methods = if let Some(Reply::Methods(methods)) = replies.recv().await { methods } else { Vec::new() };
    let keyboard = Keyboard::open(completion::Names { dialect, methods }, secrets)?;
    let mut prompt = Prompt { requests, replies, interrupts: Interrupts::listen()?, keyboard, is_interactive };
    let mut bot = std::pin::pin!(async { bot.await.map_err(std::io::Error::other) });
    let conversation = async {
        tokio::select! {
            exit = prompt.converse(first) => exit,
            // The loss is reported as the program ends.
            () = console::output_closed() => Exit::Success,
        }
    };
    let (exit, outcome) = tokio::select! {
        exit = conversation => {
            let _ = prompt.requests.send(Request::Quit);
            (exit, prompt.interrupts.or_exit(bot).await?)
        }
        outcome = &mut bot => (Exit::Success, outcome?),
    };
    if let Err(failure) = &outcome
        && exit == Exit::Success
    {
        console::error(&failure.message);
    }
    prompt.keyboard.close().await;
    Ok(if outcome.is_err() && exit == Exit::Success { Exit::VerdictFailed } else { exit })
}

impl Prompt {
    /// Until the input ends. Piped input also ends at its first error.
    async fn converse(&mut self, mut first: Option<&str>) -> Exit {
        let mut statement = String::new();
        loop {
            match self.reply().await {
                None => return Exit::Interrupted,
                Some(Reply::Unfinished) => statement.push('\n'),
                Some(Reply::Failed(message)) => {
                    console::error(&message);
                    if !self.is_interactive {
                        return Exit::VerdictFailed;
                    }
                    statement.clear();
                }
                Some(_) => statement.clear(),
            }
            let line: String = loop {
                if let Some(first) = first.take() {
                    break first.into();
                }
                let typed = tokio::select! {
                    typed = self.keyboard.read(!statement.is_empty()) => typed,
                    () = self.interrupts.next() => return Exit::Interrupted,
                };
                match typed {
                    Typed::Line(line) => break line,
                    Typed::Cancel => statement.clear(),
                    Typed::End if statement.is_empty() || self.is_interactive => return Exit::Success,
                    Typed::End => {
                        console::error("the input ends in the middle of a statement");
                        return Exit::VerdictFailed;
                    }
                }
            };
            statement += &line;
            let _ = self.requests.send(Request::Line(statement.clone()));
        }
    }

    /// `None` if the user will not wait for it. The first Ctrl-C at a terminal only ends the statement's wait.
    async fn reply(&mut self) -> Option<Reply> {
        for may_cancel in [self.is_interactive, false] {
            tokio::select! {
                Some(reply) = self.replies.recv() => return Some(reply),
                () = self.interrupts.next() => if !may_cancel { break },
            }
            let _ = self.requests.send(Request::Cancel);
        }
        None
    }
}
