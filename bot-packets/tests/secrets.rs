//! Masking by value: the spellings of a secret, and what is left alone.

use bot_packets::schema::toml_error;
use bot_packets::{Codec, Encoding, Protocol, Secrets, Side};

fn knowing(values: &[&str]) -> Secrets {
    let secrets = Secrets::default();
    for value in values {
        secrets.add(value);
    }
    secrets
}

fn masked(secrets: &Secrets, bytes: &[u8], encoding: &str) -> Vec<u8> {
    secrets.mask_bytes(bytes, Encoding::for_label(encoding.as_bytes()).unwrap()).unwrap_or(bytes.into())
}

#[test]
fn every_escaped_spelling_is_masked_whole() {
    let secrets = knowing(&["a\"é/= 😀"]);
    for spelling in [
        "a\"é/= 😀",
        r#"a\"é/= 😀"#,
        r#"a\"\u00E9\/\u003d \ud83d\ude00"#,
        r#"a\\\"\\u00e9/= 😀"#,
        "a%22%c3%A9%2F%3D%20%F0%9F%98%80",
        "a%22%C3%A9/%3D+%F0%9F%98%80",
        "a%5C%22é/= 😀",
    ] {
        let stars = "*".repeat(spelling.len());
        assert_eq!(secrets.mask_text(&format!("\\n<{spelling}>%41")), format!("\\n<{stars}>%41"));
    }
}

#[test]
fn utf16_and_legacy_encodings_are_masked() {
    let secrets = knowing(&["密碼ab", "hunter2"]);
    for (value, stars) in [("密碼ab", "****"), ("hunter2", "*******")] {
        for write in [u16::to_le_bytes, u16::to_be_bytes] {
            for lead in [&[1][..], &[1, 1]] {
                let wide = |text: &str| [lead, &text.encode_utf16().flat_map(write).collect::<Vec<_>>()].concat();
                assert_eq!(masked(&secrets, &wide(value), "utf-8"), wide(stars));
            }
        }
    }
    assert_eq!(masked(&secrets, b"\x01\xb1\x4b\xbd\x58ab\x02", "big5"), b"\x01******\x02");
}

#[test]
fn a_short_value_is_masked_only_as_a_word() {
    let secrets = knowing(&["1", "test", "abc"]);
    assert_eq!(secrets.mask_text("/login 1, {\"pw\":\"test\"} is 1."), "/login *, {\"pw\":\"****\"} is *.");
    let unrelated = "bot1 is the latest at 127.0.0.1:4100, after 1.5 s";
    assert_eq!(secrets.mask_text(unrelated), unrelated);
    assert_eq!(masked(&secrets, b"\x011\x00 1\xff", "utf-8"), b"\x011\x00 1\xff");
    assert_eq!(masked(&secrets, b"\x07login 1\x03abcd\xfftest", "utf-8"), b"\x07login *\x03***d\xff****");
}

#[test]
fn any_of_many_accounts_is_found() {
    let secrets = Secrets::default();
    for number in 0..20_000 {
        secrets.add(&format!("pw{number}!"));
    }
    assert_eq!(secrets.mask_text("pw7! pw19999! pw20000!"), "**** ******** pw20000!");
}

/// Masks a body of the packet `P`.
fn mask_packet(layout: &str, secrets: &Secrets, body: &[u8]) -> Vec<u8> {
    let protocol = Protocol::from_text("", layout).unwrap();
    let def = protocol.schema.by_name(Default::default(), Side::Client, "P").unwrap();
    let codec = Codec::new(&protocol.schema);
    if protocol.schema.packets_with_secrets().any(|it| it == def.index) {
        return codec.mask(def, body, secrets).unwrap();
    }
    codec.mask_known(Some(def), body, secrets).unwrap_or(body.into())
}

#[test]
fn numbers_and_the_layouts_own_words_are_left_alone() {
    let secrets = knowing(&["1", "1234", "brand", "hunter22"]);
    let layout = "client packet P = 1 { n: u8, id: u32, line: text(u8) }";
    assert_eq!(mask_packet(layout, &secrets, b"11234\x03l 1"), b"11234\x03l *");
    let layout = r#"client packet P = 1 { kind: text(u8), it: switch kind { "brand" => text(u8) } }"#;
    assert_eq!(mask_packet(layout, &secrets, b"\x05brand\x05brand"), b"\x05brand\x05*****");
    let wrong_layout = "client packet P = 1 { a: u32, b: u16 }";
    assert_eq!(mask_packet(wrong_layout, &secrets, b"\x08hunter22"), b"\x08********");
    let unfitting = "client packet P = 1 { a: bytes(99) }";
    assert_eq!(mask_packet(unfitting, &secrets, b"\x08hunter22"), b"\x08********");
}

#[test]
fn a_secret_field_takes_the_surplus_with_it_and_is_known_from_then_on() {
    let secrets = Secrets::default();
    let layout = "client packet P = 1 { secret ticket: text(u8), secret key: [u8; u8], secret pin: u16 }";
    assert_eq!(mask_packet(layout, &secrets, b"\x05abcde\x05vwxyz\x10\x00more\0"), b"\x05*****\x05*****\0\0****\0");
    assert_eq!(secrets.mask_text("abcde vwxyz 4096 more"), "***** ***** **** more");
}

#[test]
fn values_are_taken_from_keys_that_are_named_like_secrets() {
    let secrets = Secrets::default();
    secrets.add_named(&"name = 'alice'\npin = 123456\nshop = { api_key = ['k-one'], url = 'there' }".parse().unwrap());
    assert_eq!(secrets.mask_text("alice 123456 k-one there"), "alice ****** ***** there");
}

#[test]
fn a_toml_error_does_not_quote_a_secret() {
    for line in [
        "password = hunter2",
        "password = \"hunter2",
        "pasword: hunter2",
        "'access_token' = \"hunter2\\q\"",
        "vars = { pin = 'hunter2', radius = }",
        "token = 'hunter2'",
    ] {
        let text = format!("bots = 1\n{line}\n");
        let error = toml::from_str::<std::collections::BTreeMap<String, u8>>(&text).unwrap_err();
        let message = toml_error("s.toml", &text, &error).to_string();
        assert!(message.starts_with("s.toml:2: ") && !message.contains("hunter"), "{message}");
    }
}
