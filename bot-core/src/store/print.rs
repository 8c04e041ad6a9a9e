//! Writes a store as a Lua literal that holds every key, integer and byte exactly.

use std::cmp::Ordering;
use std::fmt::Write;

use super::{Table, Value};

/// The whole text of a store's file. It is always UTF-8, so that an editor does not spoil it.
pub(super) fn file_text(data: &Table) -> String {
    let mut text = String::from("return { format = 1, data = ");
    put_table(data, 1, &mut text);
    text.push_str(" }\n");
    text
}

/// A key as it is written in the file, such as `["gold"]`.
pub(crate) fn key_text(key: &Value) -> String {
    let mut text = String::from("[");
    put_value(key, 1, &mut text);
    text + "]"
}

/// Numbers come first, then strings, then the rest.
fn compare_keys(left: &Value, right: &Value) -> Ordering {
    let rank = |key: &Value| match key {
        Value::Integer(_) => 0,
        Value::Float(_) => 1,
        Value::String(_) => 2,
        Value::Boolean(value) => 3 + u8::from(*value),
        Value::Table(_) => 5,
    };
    match (left, right) {
        (Value::Integer(left), Value::Integer(right)) => left.cmp(right),
        (Value::Float(left), Value::Float(right)) => left.total_cmp(right),
        (Value::String(left), Value::String(right)) => left.cmp(right),
        _ => rank(left).cmp(&rank(right)),
    }
}

fn put_table(table: &Table, depth: usize, text: &mut String) {
    // Sorted, so that the same data is the same text.
    let mut entries: Vec<_> = table.entries.iter().collect();
    entries.sort_by(|left, right| compare_keys(&left.0, &right.0));
    text.push('{');
    for (key, value) in entries {
        text.push('\n');
        for _ in 0..depth {
            text.push_str("  ");
        }
        text.push('[');
        put_value(key, depth, text);
        text.push_str("] = ");
        put_value(value, depth, text);
        text.push(',');
    }
    text.push_str(" }");
}

fn put_value(value: &Value, depth: usize, text: &mut String) {
    // Writing to a string cannot fail.
    let _ = match value {
        Value::Boolean(value) => write!(text, "{value}"),
        // In decimal, Lua would read the digits as a float before it saw the sign.
        Value::Integer(i64::MIN) => write!(text, "0x8000000000000000"),
        Value::Integer(number) => write!(text, "{number}"),
        Value::Float(number) if number.is_nan() => write!(text, "(0/0)"),
        Value::Float(f64::INFINITY) => write!(text, "1e9999"),
        Value::Float(f64::NEG_INFINITY) => write!(text, "-1e9999"),
        Value::Float(number) => write!(text, "{number:?}"),
        Value::String(bytes) => put_string(bytes, text),
        Value::Table(table) => return put_table(table, depth + 1, text),
    };
}

fn put_string(bytes: &[u8], text: &mut String) -> std::fmt::Result {
    text.push('"');
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            match character {
                '"' => text.push_str("\\\""),
                '\\' => text.push_str("\\\\"),
                '\n' => text.push_str("\\n"),
                _ if character.is_control() => write!(text, "\\u{{{:x}}}", u32::from(character))?,
                _ => text.push(character),
            }
        }
        for byte in chunk.invalid() {
            write!(text, "\\{byte:03}")?;
        }
    }
    text.push('"');
    Ok(())
}
