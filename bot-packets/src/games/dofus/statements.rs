//! Cuts decompiled ActionScript into statements, without the punctuation and casts in which decompilers differ.

/// Stands for an index in square brackets.
pub(super) const INDEXED: &str = "[]";

pub(super) struct Statement<'a> {
    pub words: Vec<&'a str>,
    /// The `;`, `{` or `}` that follows it.
    pub end: char,
}

fn is_in_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_' || letter == '$'
}

/// What follows the first `end`, or nothing.
fn after<'a>(text: &'a str, end: &str) -> &'a str {
    text.split_once(end).map_or("", |(_, rest)| rest)
}

/// What follows a string, given its text from just after the opening quote.
fn after_string(text: &str, quote: char) -> &str {
    let mut letters = text.chars();
    while let Some(letter) = letters.next().filter(|&letter| letter != quote) {
        if letter == '\\' {
            letters.next();
        }
    }
    letters.as_str()
}

pub(super) fn split(mut text: &str) -> Vec<Statement<'_>> {
    let mut statements = Vec::new();
    let mut words = Vec::new();
    while let Some(letter) = text.chars().next() {
        let (symbol, rest) = text.split_at(letter.len_utf8());
        text = match letter {
            '/' if rest.starts_with('/') => after(rest, "\n"),
            '/' if rest.starts_with('*') => after(rest, "*/"),
            '"' | '\'' => after_string(rest, letter),
            '[' => {
                words.push(INDEXED);
                after(rest, "]")
            }
            ';' | '{' | '}' => {
                statements.push(Statement { words: std::mem::take(&mut words), end: letter });
                rest
            }
            '(' | ')' | '.' | ',' => rest,
            _ if letter.is_whitespace() => rest,
            _ if is_in_word(letter) => {
                let (word, rest) = text.split_at(text.find(|letter| !is_in_word(letter)).unwrap_or(text.len()));
                if words.pop_if(|last| *last == "as").is_none() {
                    words.push(word);
                }
                rest
            }
            _ => {
                words.push(symbol);
                rest
            }
        };
    }
    statements
}
