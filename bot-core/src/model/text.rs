//! Makes text from servers and scripts safe to show.

use std::borrow::Cow;

/// Whether a terminal would act on it, or it would reorder the line. A tab does not count.
pub fn is_active(it: char) -> bool {
    (it.is_control() && it != '\t') || matches!(it, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Escapes every [active](is_active) character.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_active) {
        return text.into();
    }
    text.chars().map(|it| if is_active(it) { it.escape_default().to_string() } else { it.to_string() }).collect()
}

/// [`printable`], but line breaks stay too.
pub fn printable_lines(text: &str) -> String {
    text.split('\n').map(printable).collect::<Vec<_>>().join("\n")
}

/// Removes each `§` and the character after it. Minecraft's servers colour text with those, also in other kinds of query.
pub(crate) fn strip_codes(text: &str) -> String {
    let mut stripped = String::with_capacity(text.len());
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        if character == '§' {
            characters.next();
        } else {
            stripped.push(character);
        }
    }
    stripped
}

#[test]
fn escape_codes_are_shown_not_obeyed() {
    assert_eq!(printable("é\t\x1b[2J\r\n\u{9b}\u{202e}"), "é\t\\u{1b}[2J\\r\\n\\u{9b}\\u{202e}");
    assert_eq!(printable_lines("a\n\x07"), "a\n\\u{7}");
}
