//! The JSON of a status answer, in which any member may be missing, null or of another type.

use serde::Deserialize;
use serde_json::Value as Json;

use super::forge;
use crate::games::minecraft::text::plain;
use crate::query::Status;
use crate::{Failure, Outcome, cause};

/// A description that nests once for each letter passes serde_json's own limit of 128.
const MAX_DEPTH: usize = 400;
/// What Lua and the usual JSON readers can take.
const RAW_DEPTH: usize = 100;

/// Reads the text of a status answer.
pub fn read(text: &str) -> Outcome<Status> {
    let json = parse(text).map_err(|why| Failure::new(cause::PROTOCOL, format!("the status is not JSON: {why}")))?;
    // A server that is still starting may send a chat message in its place.
    let is_message = ["version", "players", "description"].iter().all(|key| json.get(key).is_none());
    match plain(&json).chars().take(200).collect::<String>() {
        said if is_message && !said.is_empty() => Err(Failure::new(cause::KICKED, format!("the server says: {said}"))),
        _ if json.is_object() => Ok(status(json)),
        _ => Err(Failure::new(cause::PROTOCOL, "the status is not a JSON object")),
    }
}

pub(super) fn status(json: Json) -> Status {
    let text = |it: &Json| it.as_str().map(String::from).or_else(|| (!it.is_null()).then(|| plain(it)));
    let players = &json["players"];
    let version = &json["version"];
    let sample = players["sample"].as_array().into_iter().flatten();
    Status {
        name: Some(plain(&json["description"]).replace('\0', "")),
        version: text(if version.is_object() { &version["name"] } else { version }),
        players: integer(&players["online"]),
        max_players: integer(&players["max"]),
        player_names: sample.filter_map(|it| text(if it.is_object() { &it["name"] } else { it })).collect(),
        mods: forge::mods(&json),
        raw: pruned(json, RAW_DEPTH),
        ..Status::default()
    }
}

/// With null in place of what lies deeper than `depth`.
fn pruned(json: Json, depth: usize) -> Json {
    match json {
        Json::Array(_) | Json::Object(_) if depth == 0 => Json::Null,
        Json::Array(items) => items.into_iter().map(|it| pruned(it, depth - 1)).collect(),
        Json::Object(members) => members.into_iter().map(|(key, it)| (key, pruned(it, depth - 1))).collect(),
        scalar => scalar,
    }
}

pub(super) fn integer(json: &Json) -> Option<i64> {
    json.as_i64().or_else(|| json.as_f64().map(|it| it as i64)).or_else(|| json.as_str()?.trim().parse().ok())
}

/// Reads the first value, and ignores whatever follows it.
fn parse(text: &str) -> Result<Json, String> {
    let mended = mend(text.trim_start_matches('\u{feff}')).ok_or(format!("it nests over {MAX_DEPTH} deep"))?;
    let mut parser = serde_json::Deserializer::from_str(&mended);
    parser.disable_recursion_limit();
    Json::deserialize(&mut parser).map_err(|error| error.to_string())
}

/// Respells what the game's parser takes and ours does not: control characters and half surrogate pairs in strings.
/// `None` if it nests too deep.
fn mend(mut rest: &str) -> Option<String> {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let mut mended = String::with_capacity(rest.len());
    let mut depth = 0_usize;
    let mut in_string = false;
    while let Some(character) = rest.chars().next() {
        let mut length = character.len_utf8();
        let mut respelt = None;
        match (in_string, character) {
            (_, '"') => in_string = !in_string,
            (false, '[' | '{') => depth = Some(depth + 1).filter(|&it| it <= MAX_DEPTH)?,
            (false, ']' | '}') => depth = depth.saturating_sub(1),
            (true, '\0'..' ') => respelt = Some(character as u16),
            (true, '\\') => match (unit(rest), rest.get(6..).and_then(unit)) {
                (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => length = 12,
                (Some(0xd800..0xe000), _) => {
                    length = 6;
                    respelt = Some(0xfffd);
                }
                _ => length += rest[1..].chars().next().map_or(0, char::len_utf8),
            },
            _ => {}
        }
        match respelt {
            Some(unit) => mended += &format!("\\u{unit:04x}"),
            None => mended += &rest[..length],
        }
        rest = &rest[length..];
    }
    Some(mended)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_shape_of_description_gives_a_name() {
        let deep = format!("{}\"z\"{}", r#"{"text":"","extra":["#.repeat(190), "]}".repeat(190));
        for (description, name) in [
            (r#"["a",{"text":"§xb","extra":["c",null,1]}]"#, "abc1"),
            ("null", ""),
            (r#"{"extra":[{"text":"a"}],"text":null}"#, "a"),
            (r#"{"translate":"a.b","fallback":"c"}"#, "c"),
            ("\"two\nlines\\u0000 \\\\ud83d \\ud83d\\ude00 \\ud83d\"", "two\nlines \\ud83d 😀 \u{fffd}"),
            (&deep, "z"),
        ] {
            assert_eq!(read(&format!(r#"{{"description":{description}}} more"#)).unwrap().name.unwrap(), name);
        }
    }

    #[test]
    fn members_may_be_null_or_of_other_types() {
        let odd =
            r#"{"version":"1.7","players":{"online":"3","max":-1.0,"sample":[{"name":"§aA"},null,{"id":1},"B"]}}"#;
        let status = read(odd).unwrap();
        assert_eq!((status.version.as_deref(), status.players, status.max_players), (Some("1.7"), Some(3), Some(-1)));
        assert_eq!(status.player_names, ["§aA", "B"]);
        for empty in ["{}", r#"{"version":null,"players":{"sample":null},"modinfo":7}"#, r#"{"players":[]}"#] {
            let status = read(empty).unwrap();
            assert_eq!((status.version, status.players, status.player_names), (None, None, vec![]));
        }
    }

    #[test]
    fn what_is_no_status_is_an_error() {
        for (text, message) in [
            ("", "not JSON"),
            ("[]", "not a JSON object"),
            (&"[".repeat(100_000), "nests over"),
            (r#"{"text":"Still starting!"}"#, "the server says: Still starting!"),
        ] {
            assert!(read(text).unwrap_err().message.contains(message), "{message}");
        }
    }

    proptest::proptest! {
        #[test]
        fn mending_changes_no_valid_json(text: String, noise in r#"["\\ud8c0é\[\n]{0,30}"#) {
            proptest::prop_assert_eq!(parse(&(Json::from(&*text).to_string() + &noise)), Ok(text.into()));
        }
    }
}
