//! Reads a dialog's NBT into what a player sees, and what each button does.

use std::rc::Rc;

use bot_packets::{Value, View};
use serde_json::{Map, Value as Json};

use super::input::{Answer, Input};
use crate::games::minecraft::language::Language;
use crate::games::minecraft::text::untag;
use crate::screen::Dialog;
use crate::world::is_named;
use crate::{Failure, Outcome};

/// In NBT values, those of the dialogs within it included. A larger one is shown with only its title.
const LARGEST_DIALOG: usize = 1 << 16;

/// A part of a dialog's NBT, without its tag.
#[derive(Clone, Copy)]
pub(super) struct Node<'a>(Value<'a>);

impl<'a> Node<'a> {
    fn of(nbt: Value<'a>) -> Node<'a> {
        match nbt.view() {
            View::Record(_) => Node::of(nbt.get("value")),
            // NBT wraps the items of a mixed list under an empty key.
            View::Map if !nbt.get("").is_null() => Node::of(nbt.get("")),
            _ => Node(nbt),
        }
    }

    pub fn get(self, key: &str) -> Node<'a> {
        Node::of(self.0.get(key))
    }

    pub fn exists(self) -> bool {
        !self.0.is_null()
    }

    pub fn string(self) -> Option<&'a str> {
        self.0.as_str()
    }

    pub fn number(self) -> Option<f64> {
        self.0.as_f64()
    }

    pub fn is_true(self) -> bool {
        self.number().is_some_and(|number| number != 0.0)
    }

    pub fn text(self, language: &Language) -> String {
        language.plain(&untag(self.0))
    }

    /// Its `type`, without the game's namespace.
    pub fn kind(self) -> &'a str {
        self.get("type").string().unwrap_or_default().trim_start_matches("minecraft:")
    }

    /// A list of one can be written as that one.
    pub fn items(self) -> Vec<Node<'a>> {
        match self.0.view() {
            View::Null => Vec::new(),
            View::List(_) => self.0.children().map(Node::of).collect(),
            _ => vec![self],
        }
    }

    /// A member with its tags, to be sent back as it came.
    fn tagged(self, key: &str) -> Json {
        serde_json::to_value(self.0.get(key)).unwrap_or_default()
    }
}

pub(super) enum Action {
    /// Whatever it does stays in the client, such as opening a link.
    Nothing,
    /// Sends this payload, which may be null.
    Click {
        id: String,
        payload: Json,
    },
    /// Sends the inputs, together with these members.
    Submit {
        id: String,
        additions: Map<String, Json>,
    },
    Command(String),
    /// A command with `$(key)` for inputs.
    Template(String),
    Show(Rc<Form>),
    /// A dialog of the registry.
    ShowNamed(String),
}

impl Action {
    fn read(action: Node, language: &Language) -> Action {
        let string = |key| action.get(key).string().unwrap_or_default().to_owned();
        match action.kind() {
            "custom" => Action::Click { id: string("id"), payload: action.tagged("payload") },
            "dynamic/custom" => {
                let additions = action.tagged("additions")["value"].as_object().cloned().unwrap_or_default();
                Action::Submit { id: string("id"), additions }
            }
            "run_command" => Action::Command(string("command")),
            "dynamic/run_command" => Action::Template(string("template")),
            "show_dialog" => Action::showing(action.get("dialog"), language),
            _ => Action::Nothing,
        }
    }

    fn showing(dialog: Node, language: &Language) -> Action {
        match dialog.string() {
            Some(name) => Action::ShowNamed(name.into()),
            None => Action::Show(Rc::new(Form::read(dialog.0, language))),
        }
    }
}

struct Button {
    label: String,
    action: Action,
}

#[derive(Default)]
pub(super) struct Form {
    pub title: String,
    text: String,
    inputs: Vec<Input>,
    buttons: Vec<Button>,
    /// After a button has been pressed.
    pub stays_open: bool,
}

impl Form {
    pub fn read(nbt: Value, language: &Language) -> Form {
        let dialog = Node::of(nbt);
        let title = dialog.get("title").text(language);
        if nbt.span() > LARGEST_DIALOG {
            return Form { title, ..Form::default() };
        }
        let paragraphs = dialog.get("body").items().into_iter().map(|part| paragraph(part, language));
        Form {
            title,
            text: paragraphs.filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n"),
            inputs: dialog.get("inputs").items().into_iter().filter_map(|it| Input::read(it, language)).collect(),
            buttons: buttons(dialog, language),
            stays_open: dialog.get("after_action").string() == Some("none"),
        }
    }

    pub fn describe(&self) -> Dialog {
        Dialog {
            title: self.title.clone(),
            text: self.text.clone(),
            inputs: self.inputs.iter().map(Input::describe).collect(),
            buttons: self.buttons.iter().map(|button| button.label.clone()).collect(),
        }
    }

    /// Whether the server could be waiting for something from it.
    pub fn is_question(&self) -> bool {
        !self.inputs.is_empty() || self.buttons.iter().any(|button| !matches!(button.action, Action::Nothing))
    }

    /// An answer for every input.
    pub fn fill_in(&self, values: &Json) -> Outcome<Vec<Answer<'_>>> {
        // Lua's empty table comes as an empty list.
        let is_empty = values.is_null() || values.as_array().is_some_and(Vec::is_empty);
        if !values.is_object() && !is_empty {
            return Err(Failure::script("`answer_dialog` needs the values by the keys of their inputs"));
        }
        let keys = || self.inputs.iter().map(|input| input.key.as_str());
        let mut given = values.as_object().into_iter().flat_map(Map::keys);
        if let Some(unknown) = given.find(|given| keys().all(|key| key != *given)) {
            return Err(Failure::script(format!("the dialog has no input `{unknown}`; it has {}", listing(keys()))));
        }
        self.inputs.iter().map(|input| input.answer(&values[&input.key])).collect()
    }

    /// Of the button with that very label, or else the first whose label holds it. Without a label, of the first.
    pub fn action_of(&self, label: Option<&str>) -> Outcome<&Action> {
        let Some(label) = label else { return Ok(self.buttons.first().map_or(&Action::Nothing, |it| &it.action)) };
        let exact = self.buttons.iter().find(|button| button.label.eq_ignore_ascii_case(label));
        let button = exact.or_else(|| self.buttons.iter().find(|button| is_named(&button.label, label)));
        button.map(|button| &button.action).ok_or_else(|| {
            let labels = listing(self.buttons.iter().map(|button| button.label.as_str()));
            Failure::script(format!("the dialog has no button `{label}`; it has {labels}"))
        })
    }
}

/// For a message, so the first few are enough.
pub(super) fn listing<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let quoted: Vec<String> = names.take(20).map(|name| format!("`{name:.80}`")).collect();
    if quoted.is_empty() { "none".into() } else { quoted.join(", ") }
}

/// A message, or what is said beside an item. That is a message too, or just its text.
fn paragraph(part: Node, language: &Language) -> String {
    let message = if part.kind() == "item" { part.get("description") } else { part };
    let contents = message.get("contents");
    if contents.exists() { contents.text(language) } else { message.text(language) }
}

/// Each type of dialog has its buttons under keys of its own.
fn buttons(dialog: Node, language: &Language) -> Vec<Button> {
    let mut buttons = Vec::new();
    // A tag stands for dialogs that are not named here.
    for listed in
        dialog.get("dialogs").items().into_iter().filter(|it| !it.string().is_some_and(|it| it.starts_with('#')))
    {
        let title = [listed.get("external_title"), listed.get("title")].into_iter().find(|title| title.exists());
        buttons
            .push(Button { label: title.unwrap_or(listed).text(language), action: Action::showing(listed, language) });
    }
    for key in ["action", "yes", "no", "actions", "exit_action"] {
        for button in dialog.get(key).items() {
            let action = Action::read(button.get("action"), language);
            buttons.push(Button { label: button.get("label").text(language), action });
        }
    }
    if buttons.is_empty() && dialog.kind() == "notice" {
        buttons.push(Button { label: language.wording("gui.ok").unwrap_or_default().into(), action: Action::Nothing });
    }
    buttons
}
