//! The literal against Lua's own reading of it, and the journal against crashes.

use std::sync::Arc;

use proptest::prelude::*;

use super::journal::{Journal, Mark, Record, Version, recover};
use super::{Snapshot, Table, Value, disk, parse, print};

fn parsed(data: &str) -> Result<Table, String> {
    parse::file_data(format!("return {{ format = 1, data = {data} }}").as_bytes())
}

/// Whether Lua takes two literals for the same data.
fn lua_agrees(left: &str, right: &str) -> bool {
    let compare = "local function same(a, b)
          if type(a) ~= 'table' then return math.type(a) == math.type(b) and (a == b or (a ~= a and b ~= b)) end
          for key, value in pairs(a) do if not same(value, b[key]) then return false end end
          for key in pairs(b) do if a[key] == nil then return false end end
          return true
        end
        local left, right = ...
        return same(load(left)(), load(right)())";
    mlua::Lua::new().load(compare).call((left, right)).unwrap()
}

#[test]
fn a_literal_as_people_write_it_means_what_it_does_to_lua() {
    let text = "-- mine\r\nreturn{format=1;data={ --[==[ a ]] b ]==] 1, 'two', nil, true; gold = - 5, gone = nil,\r\n\
        [ [[k]] ] = [[\r\nl1\r\nl2]], [=[x]=], s = \"a\\z  \\x41\\65\\0651\\u{e9}\\t\\'\\\r\nb\", truth = false, [2.5] = .5,\
        n = { 3., 1E-2, 0xFF, 0xA.8p1, 0x1p-1074, 0x1.fffffffffffffp+1023, 9223372036854775808, 0x1ffffffffffffffff }}};";
    let data = parse::file_data(format!("\u{feff}{text}").as_bytes()).unwrap();
    assert!(lua_agrees(text, &print::file_text(&data)), "{}", print::file_text(&data));
}

#[test]
fn a_mistake_is_given_its_line() {
    for (data, message) in [
        ("{\n a = 1\n b = 2 }", "line 3: expected `,` or `}`"),
        ("{ a = 'x\n' }", "line 1: a string is not closed"),
        ("{ a = ann }", "line 1: expected a string, a number"),
        ("{ a = 'C:\\games' }", "line 1: a string has an unknown escape"),
        ("{ a = -inf }", "line 1: a number is malformed"),
        ("{ [{}] = 1 }", "line 1: a key cannot be"),
        (&"{".repeat(100_000), "line 1: tables nest over 100 deep"),
        (&format!("{{ {}", "[".repeat(100_000)), "line 1: a long string or comment is not closed"),
        ("7", "its `data` is not a table"),
    ] {
        assert!(parsed(data).unwrap_err().starts_with(message), "{:?}", parsed(data));
    }
    assert!(parse::file_data(b"\xff\xfer\0").unwrap_err().contains("UTF-16"));
}

fn any_table() -> impl Strategy<Value = Table> {
    let scalar = prop_oneof![
        any::<bool>().prop_map(Value::Boolean),
        prop_oneof![any::<i64>(), Just(i64::MIN)].prop_map(Value::Integer),
        (prop::num::f64::ANY.prop_filter("NaN differs from itself", |it| !it.is_nan())).prop_map(Value::Float),
        any::<Vec<u8>>().prop_map(Value::String),
    ];
    let list = |items: Vec<Value>| Table { entries: (1..).map(Value::Integer).zip(items).collect() };
    let value = scalar.prop_recursive(3, 30, 5, move |inner| {
        prop::collection::vec(inner, 0..5).prop_map(move |items| Value::Table(list(items)))
    });
    prop::collection::vec(value, 0..8).prop_map(list)
}

proptest! {
    #[test]
    fn any_store_comes_back_exactly(data in any_table()) {
        prop_assert_eq!(&parse::file_data(print::file_text(&data).as_bytes()).unwrap(), &data);
        prop_assert_eq!(Snapshot::of(&data).unwrap().to_table().unwrap(), data);
    }

    #[test]
    fn no_text_makes_the_reader_panic(text in r#"[-{}\[\]=,;'"\\(0-9/)xpeuz. \n]{0,30}"#) {
        let _ = parsed(&format!("{{{text}}}"));
        let _ = parse::file_data(format!("return {{{text}").as_bytes());
    }
}

fn version(number: u64) -> Version {
    let mut data = Table::default();
    data.set("n", number as i64);
    Version { number, snapshot: Arc::new(Snapshot::of(&data).unwrap()) }
}

fn text(number: u64) -> String {
    version(number).text().unwrap()
}

fn mark(number: u64) -> Mark {
    Mark { number, stamp: disk::stamp(Some(text(number).as_bytes())) }
}

/// What a file holds after recovery from these records, less the last `cut` bytes of them.
fn recovered(file: &str, records: Vec<Record>, cut: usize) -> String {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("journal");
    let mut journal = Journal::new(path.clone());
    for record in records {
        journal.append([("a.lua".into(), record)]).unwrap();
    }
    drop(journal);
    let bytes = std::fs::read(&path).unwrap();
    std::fs::write(&path, &bytes[..bytes.len() - cut]).unwrap();
    std::fs::write(folder.path().join("a.lua"), file).unwrap();
    recover(&path, folder.path()).unwrap();
    std::fs::read_to_string(folder.path().join("a.lua")).unwrap()
}

#[test]
fn a_crash_at_any_step_recovers_the_newest_whole_version() {
    use Record::{Changed, FileHolds, FileWillHold};
    let changing = || vec![FileHolds(mark(1)), Changed(version(2)), FileWillHold(mark(2)), Changed(version(3))];
    assert_eq!(recovered(&text(1), changing(), 0), text(3));
    assert_eq!(recovered(&text(2), changing(), 0), text(3));
    for cut in 1..30 {
        assert_eq!(recovered(&text(1), changing(), cut), text(2));
    }
    // A store that has outgrown the journal is newer in its file.
    assert_eq!(recovered(&text(3), vec![FileHolds(mark(1)), Changed(version(2)), FileWillHold(mark(3))], 0), text(3));
    assert_eq!(recovered("edited", changing(), 0), "edited");
    // Putting an earlier text back is an edit too.
    let mut replaced = changing();
    replaced.push(FileHolds(mark(2)));
    assert_eq!(recovered(&text(1), replaced, 0), text(1));
}
