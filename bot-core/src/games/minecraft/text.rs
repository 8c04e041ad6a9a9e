//! Chat components, in JSON or NBT, as plain text.

use bot_packets::{Value, View};
use serde_json::Value as Json;

use super::language::Language;
use crate::text::strip_codes;

/// In bytes of plain text; the rest is cut.
const LONGEST: usize = 32 << 10;
/// The characters that a vanilla client takes in one component. JSON values take some forty times their text.
const LARGEST_COMPONENT: usize = 1 << 18;
/// A longer argument is filled in only once, or a small component could double itself at every level.
const LONGEST_REPEATED: usize = 64;

/// A packet's text field as a JSON component.
pub(super) fn component(field: Value) -> Json {
    field.as_str().map_or_else(|| untag(field), parse)
}

/// A packet's text field as plain text, with the built-in English.
pub(super) fn of_field(field: Value) -> String {
    Language::default().of_field(field)
}

/// Older versions have bare text where newer ones have JSON.
pub(super) fn parse(text: &str) -> Json {
    if text.len() > LARGEST_COMPONENT {
        return text.into();
    }
    serde_json::from_str(text).unwrap_or_else(|_| text.into())
}

/// NBT as JSON, without the tags that give each value's type.
pub(super) fn untag(nbt: Value) -> Json {
    match nbt.view() {
        _ if nbt.span() > LARGEST_COMPONENT => Json::Null,
        View::Record(_) => untag(nbt.get("value")),
        View::List(_) => nbt.children().map(untag).collect(),
        View::Map => nbt.entries().map(|(key, member)| (key, untag(member))).collect(),
        _ => serde_json::to_value(nbt).unwrap_or_default(),
    }
}

/// A text field in any of the forms in which a behaviour has it: JSON text, NBT with its tags, or a component.
pub(super) fn from_script(field: &Json) -> Json {
    match field {
        Json::String(text) => parse(text),
        // A component's own `type` comes without a `value`.
        _ if field["type"].is_string() && field.get("value").is_some() => untag_json(field),
        _ => field.clone(),
    }
}

/// [`untag`] for NBT that has already become JSON.
fn untag_json(tagged: &Json) -> Json {
    untag_payload(tagged["type"].as_str().unwrap_or_default(), &tagged["value"])
}

fn untag_payload(tag: &str, payload: &Json) -> Json {
    match (tag, payload) {
        ("compound", Json::Object(members)) => members.iter().map(|(key, it)| (key, untag_json(it))).collect(),
        ("list", _) => {
            let item_tag = payload["type"].as_str().unwrap_or_default();
            payload["value"].as_array().into_iter().flatten().map(|item| untag_payload(item_tag, item)).collect()
        }
        _ => payload.clone(),
    }
}

/// The text of a component and its children, without formatting codes. Of translated text, only common messages are
/// put into English; any other shows its key and arguments.
pub fn plain(component: &Json) -> String {
    Language::default().plain(component)
}

impl Language {
    /// The text of a component and its children, without formatting codes.
    pub fn plain(&self, component: &Json) -> String {
        let mut text = String::new();
        self.append(component, &mut text);
        strip_codes(&text[..text.floor_char_boundary(LONGEST)])
    }

    /// A packet's text field as plain text.
    pub fn of_field(&self, field: Value) -> String {
        self.plain(&component(field))
    }

    fn append(&self, component: &Json, out: &mut String) {
        match component {
            _ if out.len() >= LONGEST => {}
            Json::Null => {}
            Json::String(text) => out.push_str(text),
            Json::Array(parts) => {
                for part in parts {
                    self.append(part, out);
                }
            }
            Json::Object(_) => {
                // NBT wraps the items of a mixed list under an empty key. A bot has no keyboard, so a key is shown by
                // the name of what it does.
                for content in ["", "text", "selector", "keybind"] {
                    self.append(&component[content], out);
                }
                self.append(&component["score"]["value"], out);
                if let Some(key) = component["translate"].as_str() {
                    self.translate(key, component, out);
                }
                self.append(&component["extra"], out);
            }
            scalar => out.push_str(&scalar.to_string()),
        }
    }

    fn translate(&self, key: &str, component: &Json, out: &mut String) {
        let text_of = |argument| {
            let mut text = String::new();
            self.append(argument, &mut text);
            text
        };
        let arguments: Vec<String> = component["with"].as_array().into_iter().flatten().map(text_of).collect();
        if let Some(wording) = self.wording(key).or(component["fallback"].as_str()).or(key.contains('%').then_some(key))
        {
            return fill(wording, arguments, out);
        }
        out.push_str(key);
        for argument in &arguments {
            out.push(' ');
            out.push_str(argument);
        }
    }
}

/// What follows the `%` where a wording takes an argument.
struct Placeholder<'a> {
    /// From 1. Without it, the next argument in turn is meant.
    number: Option<usize>,
    /// The rest of the wording.
    rest: &'a str,
}

impl Placeholder<'_> {
    /// Reads `s` or `2$s`. Older files also have `d` and `.2f`, which the game treats alike.
    fn read(text: &str) -> Option<Placeholder<'_>> {
        let after_digits = text.trim_start_matches(|it: char| it.is_ascii_digit());
        let (number, form) = match after_digits.strip_prefix('$') {
            Some(form) => (Some(text[..text.len() - after_digits.len()].parse().ok()?), form),
            None => (None, text),
        };
        let numeric = || form.trim_start_matches(|it: char| it.is_ascii_digit() || it == '.').strip_prefix(['d', 'f']);
        Some(Placeholder { number, rest: form.strip_prefix('s').or_else(numeric)? })
    }
}

fn fill(wording: &str, mut arguments: Vec<String>, out: &mut String) {
    let mut rest = wording;
    let mut in_turn = 0..;
    while let Some((before, after)) = rest.split_once('%').filter(|_| out.len() < LONGEST) {
        out.push_str(before);
        let Some(placeholder) = Placeholder::read(after) else {
            out.push('%');
            rest = after.strip_prefix('%').unwrap_or(after);
            continue;
        };
        let index = placeholder.number.map_or_else(|| in_turn.next(), |number| number.checked_sub(1));
        if let Some(argument) = index.and_then(|index| arguments.get_mut(index)) {
            out.push_str(argument);
            if argument.len() > LONGEST_REPEATED {
                argument.clear();
            }
        }
        rest = placeholder.rest;
    }
    out.push_str(rest);
}

#[test]
fn every_shape_of_component_becomes_plain_text() {
    use serde_json::json;
    for (component, text) in [
        (json!("§aGreen§"), "Green"),
        (json!([{"text": "a", "extra": ["b", {"": "c"}]}, 7]), "abc7"),
        (json!({"translate": "chat.type.text", "with": [{"text": "Ann"}, "100%s"]}), "<Ann> 100%s"),
        (json!({"translate": "%2$s, %1$s: 5%%", "with": ["a", "b"]}), "b, a: 5%"),
        (json!({"translate": "%d of %2$.2f, 9% off", "with": [1, 2.5]}), "1 of 2.5, 9% off"),
        (json!([{"selector": "Ann"}, {"score": {"name": "Ann", "value": "3"}}]), "Ann3"),
        (json!({"translate": "death.attack.lava", "with": ["Ann"]}), "death.attack.lava Ann"),
    ] {
        assert_eq!(plain(&component), text);
    }
    let bomb = (0..60).fold(json!("x"), |inner, _| json!({"translate": "%1$s%1$s", "with": [inner]}));
    assert_eq!(plain(&bomb).len(), 2 * LONGEST_REPEATED);
}
