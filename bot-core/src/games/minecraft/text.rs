//! Chat components, in JSON or NBT, as plain text.

use bot_packets::{Value, View};
use serde_json::Value as Json;

use crate::text::strip_codes;

/// In bytes of plain text; the rest is cut.
const LONGEST: usize = 32 << 10;
/// The characters that a vanilla client takes in one component. JSON values take some forty times their text.
const LARGEST_COMPONENT: usize = 1 << 18;
/// A longer argument is filled in only once, or a small component could double itself at every level.
const LONGEST_REPEATED: usize = 64;

/// The client's own wording of the keys that matter to a bot. Any other key is shown with its arguments.
const TRANSLATIONS: &[(&str, &str)] = &[
    ("chat.type.text", "<%s> %s"),
    ("chat.type.announcement", "[%s] %s"),
    ("chat.type.emote", "* %s %s"),
    ("commands.message.display.incoming", "%s whispers to you: %s"),
    ("multiplayer.player.joined", "%s joined the game"),
    ("multiplayer.player.left", "%s left the game"),
    ("multiplayer.disconnect.banned", "You are banned from this server"),
    ("multiplayer.disconnect.banned.reason", "You are banned from this server: %s"),
    ("multiplayer.disconnect.duplicate_login", "You logged in from another location"),
    ("multiplayer.disconnect.flying", "Flying is not enabled on this server"),
    ("multiplayer.disconnect.incompatible", "Incompatible client! Please use %s"),
    ("multiplayer.disconnect.kicked", "Kicked by an operator"),
    ("multiplayer.disconnect.not_whitelisted", "You are not white-listed on this server"),
    ("multiplayer.disconnect.outdated_client", "Outdated client! Please use %s"),
    ("multiplayer.disconnect.outdated_server", "Outdated server! I'm still on %s"),
    ("multiplayer.disconnect.server_full", "The server is full"),
    ("multiplayer.disconnect.server_shutdown", "Server closed"),
    ("disconnect.spam", "Kicked for spamming"),
    ("disconnect.timeout", "Timed out"),
];

/// A packet's text field as a JSON component.
pub(super) fn component(field: Value) -> Json {
    field.as_str().map_or_else(|| untag(field), parse)
}

/// A packet's text field as plain text.
pub(super) fn of_field(field: Value) -> String {
    plain(&component(field))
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

/// The text of a component and its children, without formatting codes.
pub fn plain(component: &Json) -> String {
    let mut text = String::new();
    append(component, &mut text);
    strip_codes(&text[..text.floor_char_boundary(LONGEST)])
}

fn append(component: &Json, out: &mut String) {
    match component {
        Json::Null => {}
        Json::String(text) => out.push_str(text),
        Json::Array(parts) => {
            for part in parts {
                append(part, out);
            }
        }
        Json::Object(_) => {
            // NBT wraps the items of a mixed list under an empty key.
            append(&component[""], out);
            append(&component["text"], out);
            if let Some(key) = component["translate"].as_str() {
                translate(key, component, out);
            }
            append(&component["extra"], out);
        }
        scalar => out.push_str(&scalar.to_string()),
    }
}

fn translate(key: &str, component: &Json, out: &mut String) {
    let text_of = |argument| {
        let mut text = String::new();
        append(argument, &mut text);
        text
    };
    let mut arguments: Vec<String> = component["with"].as_array().into_iter().flatten().map(text_of).collect();
    let known = TRANSLATIONS.iter().find(|(known, _)| *known == key).map(|&(_, wording)| wording);
    let Some(pattern) = known.or(component["fallback"].as_str()).or(key.contains('%').then_some(key)) else {
        out.push_str(key);
        for argument in &arguments {
            out.push(' ');
            out.push_str(argument);
        }
        return;
    };
    // `%s` takes the next argument in turn, `%2$s` the second, and `%%` is a percent sign.
    let mut rest = pattern;
    let mut in_turn = 0..;
    while let Some((before, after)) = rest.split_once('%').filter(|_| out.len() < LONGEST) {
        let numbered = after
            .split_at_checked(3)
            .and_then(|(head, tail)| Some((head.strip_suffix("$s")?.parse::<usize>().ok()?, tail)));
        out.push_str(before);
        let (index, tail) = match (after.strip_prefix('s'), numbered) {
            (Some(tail), _) => (in_turn.next(), tail),
            (_, Some((number, tail))) => (number.checked_sub(1), tail),
            _ => {
                out.push('%');
                (None, after.strip_prefix('%').unwrap_or(after))
            }
        };
        if let Some(argument) = index.and_then(|index| arguments.get_mut(index)) {
            out.push_str(argument);
            if argument.len() > LONGEST_REPEATED {
                argument.clear();
            }
        }
        rest = tail;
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
        (json!({"translate": "death.attack.lava", "with": ["Ann"]}), "death.attack.lava Ann"),
    ] {
        assert_eq!(plain(&component), text);
    }
    let bomb = (0..60).fold(json!("x"), |inner, _| json!({"translate": "%1$s%1$s", "with": [inner]}));
    assert_eq!(plain(&bomb).len(), 2 * LONGEST_REPEATED);
}
