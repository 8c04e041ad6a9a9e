//! A dialog's inputs, and their values in the two forms in which a button can send them.

use serde_json::{Value as Json, json};

use super::form::{Node, listing};
use crate::games::minecraft::language::Language;
use crate::screen::DialogInput;
use crate::{Failure, Outcome};

const DEFAULT_MAX_LENGTH: f64 = 32.0;
/// In bytes. No server takes a longer command, so a template is not filled in beyond it.
const LONGEST_COMMAND: usize = 128 << 10;

enum Control {
    Text {
        max_length: usize,
    },
    /// With what a command gets in either case.
    Boolean {
        on_true: String,
        on_false: String,
    },
    Choice {
        options: Vec<String>,
    },
    Number {
        low: f64,
        high: f64,
    },
}

pub(super) struct Input {
    pub key: String,
    label: String,
    control: Control,
    initial: Json,
}

/// An input's value.
pub(super) struct Answer<'a> {
    pub key: &'a str,
    /// As NBT, with its tag.
    pub tag: Json,
    /// As a command has it.
    text: String,
}

/// An option is a compound, or just its id.
fn option_id(option: Node) -> String {
    option.string().or(option.get("id").string()).unwrap_or_default().into()
}

impl Input {
    /// `None` for a type that the game does not have.
    pub fn read(input: Node, language: &Language) -> Option<Input> {
        let string = |key, default| input.get(key).string().unwrap_or(default).to_owned();
        let (control, initial) = match input.kind() {
            "text" => {
                let max_length = input.get("max_length").number().unwrap_or(DEFAULT_MAX_LENGTH) as usize;
                (Control::Text { max_length }, string("initial", "").into())
            }
            "boolean" => {
                let control =
                    Control::Boolean { on_true: string("on_true", "true"), on_false: string("on_false", "false") };
                (control, input.get("initial").is_true().into())
            }
            "single_option" => {
                let options = input.get("options").items();
                let initial = options.iter().find(|option| option.get("initial").is_true()).or(options.first())?;
                let initial = option_id(*initial).into();
                (Control::Choice { options: options.into_iter().map(option_id).collect() }, initial)
            }
            "number_range" => {
                let start = input.get("start").number()?;
                let end = input.get("end").number()?;
                let initial = input.get("initial").number().unwrap_or(start.midpoint(end));
                (Control::Number { low: start.min(end), high: start.max(end) }, initial.into())
            }
            _ => return None,
        };
        Some(Input { key: string("key", ""), label: input.get("label").text(language), control, initial })
    }

    pub fn describe(&self) -> DialogInput {
        let (kind, options) = match &self.control {
            Control::Text { .. } => ("text", Vec::new()),
            Control::Boolean { .. } => ("boolean", Vec::new()),
            Control::Choice { options } => ("option", options.clone()),
            Control::Number { .. } => ("number", Vec::new()),
        };
        DialogInput { key: self.key.clone(), label: self.label.clone(), kind, value: self.initial.clone(), options }
    }

    /// Refuses what a player could not enter. The value may be a password, so no message repeats it.
    pub fn answer(&self, given: &Json) -> Outcome<Answer<'_>> {
        let value = if given.is_null() { &self.initial } else { given };
        let refuse = |needed: String| Failure::script(format!("the dialog's input `{}` takes {needed}", self.key));
        // A code or a password from the command line may have been read as a number.
        let as_text = || value.as_str().map(String::from).or_else(|| value.as_number().map(ToString::to_string));
        let answer =
            |tag: &str, value: Json, text| Answer { key: &self.key, tag: json!({"type": tag, "value": value}), text };
        Ok(match &self.control {
            Control::Text { max_length } => {
                let text = as_text().filter(|text| text.encode_utf16().count() <= *max_length);
                let text = text.ok_or_else(|| refuse(format!("text of at most {max_length} characters")))?;
                answer("string", json!(text), escape(&text))
            }
            Control::Boolean { on_true, on_false } => {
                let is_on = value.as_bool().ok_or_else(|| refuse("true or false".into()))?;
                answer("byte", json!(u8::from(is_on)), if is_on { on_true.clone() } else { on_false.clone() })
            }
            Control::Choice { options } => {
                let id = as_text().filter(|id| options.contains(id));
                let id = id.ok_or_else(|| refuse(format!("one of {}", listing(options.iter().map(String::as_str)))))?;
                answer("string", json!(id), id)
            }
            Control::Number { low, high } => {
                // The bounds came as 32-bit floats, in which 0.1 is not quite what a script means by it.
                let range = *low as f32..=*high as f32;
                let number = value.as_f64().map(|number| number as f32).filter(|number| range.contains(number));
                let number =
                    number.ok_or_else(|| refuse(format!("a number from {} to {}", range.start(), range.end())))?;
                answer("float", json!(number), number.to_string())
            }
        })
    }
}

/// The game escapes text, so that a template can put it between quotes.
fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '"' | '\'' | '\\' | '\n' | '\r' | '\t' => escaped.extend(character.escape_default()),
            _ => escaped.push(character),
        }
    }
    escaped
}

/// Puts the answers in the place of each `$(key)`.
pub(super) fn substitute(template: &str, answers: &[Answer]) -> String {
    let mut command = String::new();
    let mut rest = template;
    while let Some((before, after)) = rest.split_once("$(")
        && let Some((key, after)) = after.split_once(')')
        && command.len() < LONGEST_COMMAND
    {
        command += before;
        command += answers.iter().find(|answer| answer.key == key).map_or("", |answer| &answer.text);
        rest = after;
    }
    command + rest
}
