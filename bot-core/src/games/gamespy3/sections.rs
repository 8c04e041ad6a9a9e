//! The server, player and team sections of an answer.
//!
//! Whatever reaches the end of a datagram is cut short and sent again in the next. So each body is read alone, cells
//! are stored by row, and the later value wins.

use std::collections::BTreeMap;

use serde_json::{Map, Value as Json};

use crate::query::Status;
use crate::text::strip_codes;

const SERVER: u8 = 0;
const TEAMS: u8 = 2;

/// Cells by column name, by row number.
type Rows = BTreeMap<usize, Map<String, Json>>;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Column {
    is_team: bool,
    name: String,
}

/// The datagrams of one answer, as they are put together.
#[derive(Default)]
pub struct Sections {
    keys: Map<String, Json>,
    players: Rows,
    teams: Rows,
    /// The row after each column's last cell.
    lengths: BTreeMap<Column, usize>,
}

/// No encoding is stated: UTF-8 if it is valid, otherwise Latin-1.
fn decode(bytes: &[u8]) -> String {
    str::from_utf8(bytes).map_or_else(|_| bytes.iter().copied().map(char::from).collect(), String::from)
}

/// Takes the bytes up to a zero or the end.
fn take<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
    let string = rest.split(|&byte| byte == 0).next().filter(|_| !rest.is_empty())?;
    *rest = rest.get(string.len() + 1..).unwrap_or_default();
    Some(string)
}

/// Vanilla Minecraft sends only the low byte of each character of its motd, which may be zero. The value ends where
/// the two keys that always follow it begin.
fn take_motd<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
    let ends_motd = |after: &[u8]| {
        let value = after.strip_prefix(b"\0gametype\0");
        value.is_some_and(|mut it| take(&mut it).is_some() && it.starts_with(b"game_id\0"))
    };
    let value = rest.strip_prefix(b"hostname\0")?;
    let (motd, after) = value.split_at((0..value.len()).find(|&at| ends_motd(&value[at..]))?);
    *rest = &after[1..];
    Some(motd)
}

/// Unreal Tournament 3 numbers its keys, as in `p1073741825`, and sends some without a value.
fn is_numbered_key(string: &[u8]) -> bool {
    matches!(string, [b'p', digits @ ..] if !digits.is_empty() && digits.iter().all(u8::is_ascii_digit))
}

fn has_column_suffix(name: &[u8]) -> bool {
    name.ends_with(b"_") || name.ends_with(b"_t")
}

impl Sections {
    /// Reads the next part's body, which starts in `section`.
    pub fn read(&mut self, section: u8, mut body: &[u8]) {
        if section == SERVER {
            self.read_keys(&mut body);
        }
        self.read_columns(section, body);
    }

    fn read_keys(&mut self, rest: &mut &[u8]) {
        self.keys.extend(take_motd(rest).map(|motd| ("hostname".into(), decode(motd).into())));
        while let Some(key @ [_, ..]) = take(rest) {
            let mut after = *rest;
            let Some(value) = take(&mut after) else { return };
            let is_next_key = is_numbered_key(value) && (is_numbered_key(key) || value.len() >= 10);
            *rest = if is_next_key { rest } else { after };
            self.keys.insert(decode(key), if is_next_key { "".into() } else { decode(value).into() });
        }
    }

    fn read_columns(&mut self, mut section: u8, mut rest: &[u8]) {
        let mut column = None::<Column>;
        // The one that the next string would fill.
        let mut row = 0;
        let mut is_ended = true;
        while let Some(&first) = rest.first() {
            if first == 0 {
                rest = &rest[1..];
                row += 1;
                is_ended = true;
                continue;
            } else if is_ended && first <= TEAMS {
                rest = &rest[1..];
                section = first;
                column = None;
                continue;
            }
            let string = take(&mut rest).unwrap_or_default();
            if is_ended {
                // With nothing after it, it is a name that was cut short.
                let Some((&start, cells)) = rest.split_first() else { return };
                let is_team = string.ends_with(b"_t") || (section == TEAMS && !string.ends_with(b"_"));
                let next = Column { is_team, name: decode(string) };
                let known = self.lengths.get(&next).copied();
                // An empty cell looks like a column's end. What follows is one more cell unless it looks like a name.
                let is_name = has_column_suffix(string) && (start == 0 || known.is_some());
                if is_name || column.as_ref().is_none_or(|it| !has_column_suffix(it.name.as_bytes())) {
                    // The row number is one byte, so it starts again after 255.
                    let laps = known.unwrap_or(0).saturating_sub(start.into()) / 256;
                    column = Some(next);
                    row = laps * 256 + usize::from(start);
                    rest = cells;
                    is_ended = false;
                    continue;
                }
            }
            if let Some(column) = &column {
                self.store(column, row, string);
            }
            row += 1;
            is_ended = false;
        }
    }

    fn store(&mut self, column: &Column, row: usize, cell: &[u8]) {
        /// Each row repeats its columns' names, so without these a small answer could fill memory.
        const MOST_ROWS: usize = 16_384;
        const LONGEST_NAME: usize = 64;
        if row < MOST_ROWS && column.name.len() <= LONGEST_NAME {
            let rows = if column.is_team { &mut self.teams } else { &mut self.players };
            rows.entry(row).or_default().insert(column.name.clone(), decode(cell).into());
            self.lengths.insert(column.clone(), row + 1);
        }
    }

    /// `None` if there was not one server key.
    pub fn into_status(self) -> Option<Status> {
        let Sections { mut keys, players, teams, .. } = self;
        if keys.is_empty() {
            return None;
        }
        let text = |names: &[&str]| names.iter().find_map(|&name| keys.get(name)?.as_str()).map(String::from);
        let count = |name| text(&[name])?.trim().parse().ok();
        let name_in = |row: &Map<_, _>| row.get("player_").or(row.get("playername_"))?.as_str().map(String::from);
        let status = Status {
            name: Some(strip_codes(&text(&["hostname", "servername"]).unwrap_or_default()).replace('\0', "")),
            map: text(&["mapname", "map"]),
            version: text(&["gamever", "version"]),
            players: count("numplayers"),
            max_players: count("maxplayers"),
            player_names: players.values().filter_map(name_in).collect(),
            ..Status::default()
        };
        keys.insert("player_rows".into(), players.into_values().collect());
        keys.insert("team_rows".into(), teams.into_values().collect());
        Some(Status { raw: keys.into(), ..status })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// `|` stands for a zero byte.
    fn read(parts: &[(u8, &str)]) -> Status {
        let mut sections = Sections::default();
        for (section, body) in parts {
            sections.read(*section, body.replace('|', "\0").as_bytes());
        }
        sections.into_status().unwrap()
    }

    #[test]
    fn what_is_cut_short_gives_way_to_its_repeat() {
        let status = read(&[
            (0, "hostname|Lo|"),
            (0, "hostname|Long|mapn|"),
            (0, "mapname|Hill||\x01player_||Ann|B|"),
            (1, "player_|\x01Bob||sco|"),
            (1, "score_||1|2|||\x02team_t|"),
            (2, "team_t||EU|||"),
        ]);
        let rows = json!([{"player_": "Ann", "score_": "1"}, {"player_": "Bob", "score_": "2"}]);
        let raw = json!({"hostname": "Long", "mapname": "Hill", "player_rows": rows, "team_rows": [{"team_t": "EU"}]});
        assert_eq!(status.raw, raw);
    }

    #[test]
    fn empty_cells_and_padding_keep_the_rows_in_step() {
        let status = read(&[(0, "a|||\x01player_|||Bob||Dan_|Eve|||||ping_||1|2|3|4|5|||")]);
        assert_eq!(status.player_names, ["Bob", "Dan_", "Eve"]);
        assert_eq!(status.raw["player_rows"][3], json!({"player_": "Dan_", "ping_": "4"}));
        assert_eq!((status.name.as_deref(), status.players, &status.raw["a"]), (Some(""), None, &json!("")));
    }

    #[test]
    fn a_column_goes_on_past_row_255() {
        let names: String = (0..300).map(|row| format!("n{row}|")).collect();
        let status = read(&[(0, &format!("a|b||\x01player_||{names}")), (1, "player_|\x2bn299x|n300||")]);
        assert_eq!(status.player_names[298..], ["n298", "n299x", "n300"]);
    }

    #[test]
    fn a_motd_may_hold_zeros_anywhere() {
        for (motd, name) in [("|a||b|", "ab"), ("", ""), ("a|map|§|é", "amapé"), ("a|gametype|b", "agametypeb")] {
            let status = read(&[(0, &format!("hostname|{motd}|gametype|SMP|game_id|MINECRAFT|map|w||\x01player_|||"))]);
            assert_eq!((status.name.as_deref(), status.map.as_deref()), (Some(name), Some("w")));
        }
    }

    #[test]
    fn a_key_without_a_value_does_not_shift_the_rest() {
        let status = read(&[(0, "hostname|p1|p1073741827|p268435717|0|numplayers|2||")]);
        assert_eq!(
            (status.name.as_deref(), status.players, &status.raw["p268435717"]),
            (Some("p1"), Some(2), &json!("0"))
        );
    }
}
