//! Loading definitions: overlays, and errors that point at the line.

use bot_packets::{Protocol, Side, StateId};

fn error_of(wire: &str) -> String {
    Protocol::from_text("", wire).unwrap_err().to_string()
}

#[test]
fn an_error_shows_file_line_and_text() {
    assert_eq!(
        error_of("struct Look { yaw: f32 }\n\nserver packet P = 1 {\n  look: Lok,\n}"),
        "packets.wire:4: there is no type `Lok`; did you mean `Look`?\n    look: Lok,"
    );
    let error = Protocol::from_text("\n[framing]\nlenght = 'u16'", "").unwrap_err().to_string();
    assert!(error.starts_with("protocol.toml:3: there is no key `lenght`; did you mean `length`?"), "{error}");
}

#[test]
fn each_kind_of_mistake_is_named() {
    let deep = format!("type T = {}u8{}", "[".repeat(9999), "; 1]".repeat(9999));
    for (wire, message) in [
        ("packet P = 1 { a: u8 b: u8 }", "expected `,` or `}`, found `b`"),
        ("packet P = 1 { a: u8, a: u8 }", "two fields named `a`"),
        ("packet P = 1 {} packet P = 2 {}", "`P` is defined twice"),
        ("packet P = 70000 {}", "ids go from 0 to 65535"),
        ("packet P = 1 { a: [u8; $n], n: u8 }", "no field `n` comes before this"),
        ("struct A {} struct B = 1 : A { size: u8, b: bytes($sise) }", "before this in `B`; did you mean `size`?"),
        ("packet P = 1 { k: enum u8 { on }, a: switch k { om => u8 } }", "no label `om`; did you mean `on`?"),
        ("packet P = 1 { f: flags u8 { on }, a: switch f.off { true => u8 } }", "no member `off`"),
        ("packet P = 1 { f: flags u8 { a = 8 } }", "outside the 8 bits"),
        ("packet P = 1 { k: u8, ..switch k { 1 => { _tail: u8 } } }", "decoding adds `_tail` by itself"),
        ("packet P = 1 { f: flags u8 { _rest } }", "decoding adds `_rest` by itself"),
        ("packet P = 1 { \"\": u8 }", "expected a name"),
        ("type T = enum u8 { a, b, a }", "`a` is named twice"),
        ("type T = flags u8 { a, a }", "`a` is named twice"),
        ("type T = holder(a, a: u8)", "`a` is named twice"),
        ("type T = holder(a, ..{})", "needs a name"),
        ("packet P = 1 { a: [{ n: u16 }; chained] }", "must begin with a `u8`"),
        ("packet P = 1 { ..u8 }", "`..` merges a struct"),
        ("packet P = 1 { a: text(f32) }", "`f32` is not an integer type"),
        ("type A = [A; u8]", "`A` is defined by itself"),
        ("struct A : B {} struct B : A {}", "inherits in a circle"),
        ("struct A { ..A }", "merged into itself"),
        ("struct A = 1 {} struct B = 1 {}", "already has the id 1"),
        ("server ids { Nope = 3 }", "no server packet `Nope`"),
        ("packet P = 1 { a: u8 } # note", "unexpected character '#'"),
        (&deep, "nest more than 64 deep"),
    ] {
        let error = error_of(wire);
        assert!(error.starts_with("packets.wire:1: ") && error.contains(message), "{wire}: {error}");
    }
}

#[test]
fn an_overlay_lists_only_what_differs() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    };
    write("base/protocol.toml", "port = 7\n[framing]\nlength = 'u16'\nid = 'u8'");
    write("base/a.wire", "type N = u8 server packet A = 1 { n: N } server packet B = 2 {} server packet C = 3 {}");
    // As Windows editors save it.
    write("fork/protocol.toml", "\u{feff}extends = '../base'\r\n[framing]\r\nid = 'u16'\r\n");
    write(
        "fork/a.wire",
        "\u{feff}type N = u16\r\nremove server packet C\r\nserver ids { A = 5, B }\r\nserver packet B { x: N }\r\n",
    );

    let fork = Protocol::load(folder.path().join("fork/protocol.toml").to_str().unwrap()).unwrap();
    let framing = &fork.manifest.framing;
    assert_eq!(
        (fork.manifest.port, framing.length.as_deref(), framing.id.as_deref()),
        (Some(7), Some("u16"), Some("u16"))
    );
    let layouts: Vec<_> = fork.schema.packets().iter().map(|def| fork.schema.describe(def)).collect();
    assert_eq!(layouts, ["server packet A = 5 {\n  n: u16,\n}\n", "server packet B = 6 {\n  x: u16,\n}\n"]);
    assert!(fork.schema.by_id(StateId::default(), Side::Server, 1).is_none());

    write("base/protocol.toml", "extends = '../fork'");
    assert!(Protocol::load(folder.path().join("fork").to_str().unwrap()).is_err());
}

#[test]
fn ids_may_come_in_a_file_before_their_packets() {
    let folder = tempfile::tempdir().unwrap();
    let load = |ids| {
        for (name, text) in [("protocol.toml", ""), ("ids.wire", ids), ("login.wire", "server packet Hello {}")] {
            std::fs::write(folder.path().join(name), text).unwrap();
        }
        Protocol::load(folder.path().to_str().unwrap())
    };
    let schema = load("server ids { Hello = 5 }").unwrap().schema;
    assert_eq!(schema.by_id(StateId::default(), Side::Server, 5).unwrap().name, "Hello");
    assert!(load("server ids { Helo = 5 }").unwrap_err().to_string().contains("did you mean `Hello`?"));
}

#[test]
fn an_unknown_protocol_or_version_says_what_exists() {
    let error = |name| Protocol::load(name).unwrap_err().to_string();
    assert!(error("mincraft").ends_with("did you mean `minecraft`?"));
    assert!(error("minecraft@1.7").starts_with("minecraft has no version `1.7`; its versions go from 1.8 to "));
}
