//! Dialogs: forms that a server shows from 1.21.6 on, during configuration or play.

mod form;
mod input;

use std::rc::Rc;

use bot_packets::{Arg, Value};
use serde_json::{Value as Json, json};

use self::form::{Action, Form};
use super::language::Language;
use super::login::server_state;
use super::packets::login::ConfigurationFinished;
use super::packets::screen::{CustomClick, DialogCleared, DialogShown, ScriptClicked};
use super::packets::terrain::RegistryData;
use super::session::MinecraftSession;
use super::{causes, chat};
use crate::engine::downcast_session;
use crate::screen::Dialog;
use crate::{Bot, Event, Failure, Handlers, Link, Need, Outcome, Topic, cause};

const REGISTRY: &str = "minecraft:dialog";
const MAX_REGISTERED: usize = 1024;
/// In characters, of a title in a message.
const LONGEST_QUOTE: usize = 80;

struct Registered {
    name: Box<str>,
    form: Rc<Form>,
}

/// What even a bot without a script for dialogs remembers, to explain why it was not let in.
struct Unanswered {
    title: String,
    /// Otherwise it only tells something, such as a place in a queue.
    is_question: bool,
}

#[derive(Default)]
pub(super) struct Dialogs {
    /// By their numbers.
    registered: Vec<Registered>,
    open: Option<Rc<Form>>,
    unanswered: Option<Unanswered>,
}

type Table<'s> = Handlers<'s, MinecraftSession>;

pub(super) fn routes(table: Table) -> Table {
    table
        .note::<RegistryData>(Need::Topics(&[Topic::Dialogs]), |session, packet, _| {
            if packet.name() == Some(REGISTRY) {
                session.screen.get_or_insert_default().dialogs.learn(packet, &session.common.language);
            }
        })
        .note::<DialogShown>(Need::Always, shown)
        .note::<DialogCleared>(Need::Always, |session, _, _| close(session))
        .note::<ConfigurationFinished>(Need::Always, |session, _, _| close(session))
        .note::<ScriptClicked>(Need::Always, |session, _, _| {
            if let Some(screen) = &mut session.screen {
                screen.dialogs.unanswered = None;
            }
        })
}

fn close(session: &mut MinecraftSession) {
    if let Some(screen) = &mut session.screen {
        screen.dialogs.close();
    }
}

fn shown(session: &mut MinecraftSession, packet: DialogShown, link: &mut Link) {
    let dialogs = &mut session.screen.get_or_insert_default().dialogs;
    let form = dialogs.form_of(packet.dialog(), &session.common.language);
    dialogs.show(form, link);
}

impl Dialogs {
    fn learn(&mut self, registry: RegistryData, language: &Language) {
        let entries = registry.entries().into_iter().flatten().take(MAX_REGISTERED);
        self.registered = entries
            .map(|entry| Registered { name: entry.name().into(), form: Rc::new(Form::read(entry.value(), language)) })
            .collect();
    }

    /// A number that the registry lacks gives an empty form.
    fn form_of(&self, dialog: Value, language: &Language) -> Rc<Form> {
        if let Some(number) = dialog.get("dialog").as_i64() {
            let registered = usize::try_from(number).ok().and_then(|index| self.registered.get(index));
            return registered.map(|registered| registered.form.clone()).unwrap_or_default();
        }
        let inline = dialog.get("data");
        Rc::new(Form::read(if inline.is_null() { dialog } else { inline }, language))
    }

    fn named(&self, name: &str) -> Option<Rc<Form>> {
        let bare = |name| str::trim_start_matches(name, "minecraft:");
        self.registered.iter().find(|it| bare(&it.name) == bare(name)).map(|it| it.form.clone())
    }

    fn show(&mut self, form: Rc<Form>, link: &mut Link) {
        let title = form.title.chars().take(LONGEST_QUOTE).collect();
        self.unanswered = Some(Unanswered { title, is_question: form.is_question() });
        if link.keeps(Topic::Dialogs) {
            link.emit(Event::Dialog(Box::new(form.describe())));
            self.open = Some(form);
        }
    }

    pub fn close(&mut self) {
        self.open = None;
        self.unanswered = None;
    }

    /// Names the dialog that a lost connection may be due to, and returns whether there is one.
    pub fn explain(&self, failure: &mut Failure, link: &Link) -> bool {
        let Some(Unanswered { title, is_question }) = &self.unanswered else { return false };
        let is_dropped = matches!(failure.cause, cause::KICKED | cause::CLOSED);
        let is_held_up = matches!(failure.cause, cause::TIMEOUT | cause::SILENT | cause::STILL_JOINING);
        let is_joining = server_state(link) == "configuration";
        if is_joining && *is_question && (is_dropped || is_held_up) {
            failure.message += &format!(
                "; the server was waiting for an answer to its dialog \"{title}\", so call `answer_dialog` in a handler \
                 of the event `dialog`, as scripts/login.lua does"
            );
            // That one says that the run was too short, which is so either way.
            if failure.cause != cause::STILL_JOINING {
                failure.cause = causes::DIALOG;
            }
        } else if (is_joining && is_held_up) || (is_dropped && (is_joining || *is_question)) {
            failure.message += &format!("; its dialog \"{title}\" was open");
        } else {
            return false;
        }
        true
    }
}

/// Presses a button of the open dialog. It returns a command that is to be said in its turn.
fn press(
    session: &mut MinecraftSession,
    values: &Json,
    label: Option<&str>,
    link: &mut Link,
) -> Outcome<Option<String>> {
    let dialogs = &mut session.screen.get_or_insert_default().dialogs;
    let form = dialogs.open.clone().ok_or_else(no_dialog)?;
    let answers = form.fill_in(values)?;
    let mut command = None;
    let mut next = None;
    match form.action_of(label)? {
        Action::Nothing => {}
        Action::Click { id, payload } => link.send(CustomClick { id, payload: Arg::Json(payload) })?,
        Action::Submit { id, additions } => {
            let mut members = additions.clone();
            members.extend(answers.iter().map(|answer| (answer.key.to_owned(), answer.tag.clone())));
            link.send(CustomClick { id, payload: Arg::Json(&json!({"type": "compound", "value": members})) })?;
        }
        Action::Command(text) => command = Some(command_line(text, link)?),
        Action::Template(template) => command = Some(command_line(&input::substitute(template, &answers), link)?),
        Action::Show(form) => next = Some(form.clone()),
        Action::ShowNamed(name) => next = Some(dialogs.named(name).unwrap_or_default()),
    }
    dialogs.unanswered = None;
    if let Some(next) = next {
        dialogs.show(next, link);
    } else if !form.stays_open {
        dialogs.close();
    }
    match command {
        // The queue takes lines only from a bot that has been placed.
        Some(line) if !session.is_in_world => session.chat.say(&line, link).map(|()| None),
        command => Ok(command),
    }
}

fn command_line(command: &str, link: &Link) -> Outcome<String> {
    if server_state(link) != "play" {
        return Err(Failure::new(cause::WRONG_STATE, "that button runs a command, which cannot be done before play"));
    }
    let line = format!("/{}", command.strip_prefix('/').unwrap_or(command));
    chat::check_line(&line, link)?;
    Ok(line)
}

fn no_dialog() -> Failure {
    Failure::new(cause::GONE, "no dialog is open")
}

/// Minecraft's dialogs.
impl Bot {
    /// The dialog that is open.
    pub fn dialog(&self) -> Outcome<Option<Dialog>> {
        self.read_screen("dialog", Topic::Dialogs, |screen, _| screen.dialogs.open.as_deref().map(Form::describe))
    }

    /// Fills the open dialog in, and presses the button with that label, or else the first. It never waits, and works
    /// before the bot has joined.
    ///
    /// `values` is an object with inputs' keys, or null. An input that it leaves out keeps what it held at first.
    pub fn answer_dialog(&self, values: &Json, button: Option<&str>) -> Outcome {
        self.require_screen("answer_dialog", Topic::Dialogs)?;
        let command = {
            let state = &mut *self.change();
            let session = state.session.as_deref_mut().and_then(downcast_session).ok_or_else(no_dialog)?;
            press(session, values, button, &mut state.link)?
        };
        command.map_or(Ok(()), |line| self.say(&line))
    }
}
