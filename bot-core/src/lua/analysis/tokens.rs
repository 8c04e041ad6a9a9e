//! Splits Lua source into tokens, leaving out comments.
//!
//! Lua itself reports mistakes in the source, so this accepts anything.

const KEYWORDS: &[&str] = &[
    "and", "break", "do", "else", "elseif", "end", "for", "function", "goto", "if", "in", "local", "not", "or",
    "repeat", "return", "then", "until", "while",
];
/// Longer ones come first.
const LONG_SYMBOLS: &[&str] = &["...", "..", "==", "~=", "<=", ">=", "<<", ">>", "//", "::"];

#[derive(Debug, PartialEq)]
pub(super) enum Token {
    Name(String),
    /// A string literal, with its escapes resolved.
    Text(String),
    /// A number, `nil`, `true` or `false`.
    Constant,
    /// A keyword, an operator or punctuation.
    Symbol(String),
}

pub(super) fn tokens(source: &str) -> Vec<Token> {
    let mut lexer = Lexer { rest: source.as_bytes() };
    if source.starts_with("#!") {
        lexer.skip_line();
    }
    std::iter::from_fn(|| lexer.token()).collect()
}

struct Lexer<'a> {
    rest: &'a [u8],
}

fn text_of(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

fn is_space(byte: u8) -> bool {
    byte.is_ascii_whitespace() || byte == 0x0b
}

impl<'a> Lexer<'a> {
    fn take(&mut self, count: usize) -> &'a [u8] {
        let (taken, rest) = self.rest.split_at(count.min(self.rest.len()));
        self.rest = rest;
        taken
    }

    fn take_while(&mut self, fits: impl Fn(u8) -> bool) -> &'a [u8] {
        self.take(self.rest.iter().take_while(|byte| fits(**byte)).count())
    }

    fn skip_line(&mut self) {
        self.take_while(|byte| byte != b'\n' && byte != b'\r');
    }

    fn skip_space_and_comments(&mut self) {
        self.take_while(is_space);
        while self.rest.starts_with(b"--") {
            self.take(2);
            if self.long_string().is_none() {
                self.skip_line();
            }
            self.take_while(is_space);
        }
    }

    fn token(&mut self) -> Option<Token> {
        self.skip_space_and_comments();
        if let Some(text) = self.long_string() {
            return Some(Token::Text(text));
        }
        let token = match self.rest {
            [] => return None,
            [b'"' | b'\'', ..] => Token::Text(self.quoted_string()),
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => {
                // The sign of an exponent is left to be read as an operator, which does no harm.
                self.take_while(|byte| byte.is_ascii_alphanumeric() || byte == b'.');
                Token::Constant
            }
            [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => self.word(),
            rest => {
                let long = LONG_SYMBOLS.iter().find(|symbol| rest.starts_with(symbol.as_bytes()));
                Token::Symbol(text_of(self.take(long.map_or(1, |symbol| symbol.len()))))
            }
        };
        Some(token)
    }

    fn word(&mut self) -> Token {
        let word = text_of(self.take_while(|byte| byte.is_ascii_alphanumeric() || byte == b'_'));
        match word.as_str() {
            "nil" | "true" | "false" => Token::Constant,
            keyword if KEYWORDS.contains(&keyword) => Token::Symbol(word),
            _ => Token::Name(word),
        }
    }

    /// Reads `[[...]]` or `[==[...]==]`, if one is next.
    fn long_string(&mut self) -> Option<String> {
        let inside = self.rest.strip_prefix(b"[")?;
        let level = inside.iter().take_while(|byte| **byte == b'=').count();
        if inside.get(level) != Some(&b'[') {
            return None;
        }
        self.take(level + 2);
        let closing = format!("]{}]", "=".repeat(level));
        let length = self.rest.windows(closing.len()).position(|window| window == closing.as_bytes());
        let text = text_of(self.take(length.unwrap_or(usize::MAX))).replace("\r\n", "\n");
        self.take(closing.len());
        Some(text.strip_prefix('\n').unwrap_or(&text).to_owned())
    }

    fn quoted_string(&mut self) -> String {
        let quote = self.take(1)[0];
        let mut bytes = Vec::new();
        loop {
            bytes.extend(self.take_while(|byte| byte != quote && byte != b'\\'));
            if self.take(1) != b"\\" {
                return text_of(&bytes);
            }
            self.escape(&mut bytes);
        }
    }

    /// Reads what follows a backslash.
    fn escape(&mut self, bytes: &mut Vec<u8>) {
        let number = |digits: &[u8], radix| u32::from_str_radix(&text_of(digits), radix).unwrap_or(0);
        let decimal_digits = self.rest.iter().take(3).take_while(|byte| byte.is_ascii_digit()).count();
        if decimal_digits > 0 {
            return bytes.push(number(self.take(decimal_digits), 10) as u8);
        }
        match self.take(1) {
            b"a" => bytes.push(0x07),
            b"b" => bytes.push(0x08),
            b"f" => bytes.push(0x0c),
            b"n" => bytes.push(b'\n'),
            b"r" => bytes.push(b'\r'),
            b"t" => bytes.push(b'\t'),
            b"v" => bytes.push(0x0b),
            b"x" => bytes.push(number(self.take(2), 16) as u8),
            b"z" => _ = self.take_while(is_space),
            b"u" => {
                self.take(1);
                let code = number(self.take_while(|byte| byte.is_ascii_hexdigit()), 16);
                self.take(1);
                bytes.extend(char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER).to_string().bytes());
            }
            itself => bytes.extend(itself),
        }
    }
}
