//! Splits a `.wire` file into tokens.

use super::error::{Place, Problem};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Token<'a> {
    Word(&'a str),
    Quoted(&'a str),
    Number(i64),
    Mark(&'a str),
    End,
}

impl std::fmt::Display for Token<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Token::Word(text) | Token::Mark(text) => write!(f, "`{text}`"),
            Token::Quoted(text) => write!(f, "\"{text}\""),
            Token::Number(number) => write!(f, "`{number}`"),
            Token::End => f.write_str("the end of the file"),
        }
    }
}

/// In decimal, or in hexadecimal after `0x`.
pub fn parse_number(text: &str) -> Option<i64> {
    text.strip_prefix("0x").map_or_else(|| text.parse(), |hex| i64::from_str_radix(hex, 16)).ok()
}

#[derive(Clone)]
pub struct Lexer<'a> {
    text: &'a str,
    at: usize,
    pub token: Token<'a>,
    pub place: Place,
    /// The `///` lines just before the token, marks included.
    pub doc: &'a str,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str, file: u32) -> Result<Self, Problem> {
        let mut lexer = Lexer { text, at: 0, token: Token::End, place: Place { file, offset: 0 }, doc: "" };
        lexer.advance()?;
        Ok(lexer)
    }

    /// Moves to the next token and returns the one it leaves.
    pub fn advance(&mut self) -> Result<Token<'a>, Problem> {
        self.skip_blanks();
        let start = self.at;
        self.place.offset = start as u32;
        let next = match self.text.as_bytes()[start..] {
            [] => Token::End,
            [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => Token::Word(self.word(start)),
            [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..] => self.number(start)?,
            [b'"', ..] => {
                self.at += 1;
                let text = self.take_while(|byte| byte != b'"' && byte != b'\n');
                if !self.text[self.at..].starts_with('"') {
                    return self.place.problem("this text has no closing quote");
                }
                self.at += 1;
                Token::Quoted(text)
            }
            [b'.', b'.', ..] | [b'=', b'>' | b'=', ..] => self.mark(2),
            [byte, ..] if b"{}[]():;,=?$|.+-*/".contains(&byte) => self.mark(1),
            _ => {
                let found = self.text[start..].chars().next().unwrap_or_default();
                return self.place.problem(format!("unexpected character {found:?}"));
            }
        };
        Ok(std::mem::replace(&mut self.token, next))
    }

    fn skip_blanks(&mut self) {
        let mut doc = None;
        loop {
            self.at = self.text.len() - self.text[self.at..].trim_start().len();
            if !self.text.as_bytes()[self.at..].starts_with(b"//") {
                break;
            }
            let start = self.at;
            let is_doc = self.take_while(|byte| byte != b'\n').starts_with("///");
            doc = is_doc.then(|| doc.unwrap_or(start));
        }
        self.doc = doc.map_or("", |start| &self.text[start..self.at]);
    }

    fn take_while(&mut self, keep: impl Fn(u8) -> bool) -> &'a str {
        let start = self.at;
        self.at += self.text.as_bytes()[start..].iter().take_while(|&&byte| keep(byte)).count();
        &self.text[start..self.at]
    }

    fn word(&mut self, start: usize) -> &'a str {
        self.at += 1;
        self.take_while(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        &self.text[start..self.at]
    }

    fn number(&mut self, start: usize) -> Result<Token<'a>, Problem> {
        let text = self.word(start);
        match parse_number(text) {
            Some(number) => Ok(Token::Number(number)),
            None => self.place.problem(format!("`{text}` is not a whole number that fits 64 bits")),
        }
    }

    fn mark(&mut self, length: usize) -> Token<'a> {
        self.at += length;
        Token::Mark(&self.text[self.at - length..self.at])
    }
}
