//! Reads a store's file: a Lua literal, as sockbot writes it or as a person does. Nothing in it is run.

use super::{MAX_DEPTH, Table, Value};

/// The error says what is wrong, and on which line.
type Parsed<T> = Result<T, String>;

/// The `data` of `return { format = 1, data = { ... } }`.
pub(super) fn file_data(text: &[u8]) -> Parsed<Table> {
    if text.starts_with(b"\xff\xfe") || text.starts_with(b"\xfe\xff") {
        return Err("it is saved as UTF-16; save it as UTF-8".into());
    }
    let mut parser = Parser { text: text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(text), at: 0 };
    let file = parser.file().map_err(|why| format!("line {}: {why}", parser.line()))?;
    if !matches!(file.get("format"), Some(Value::Integer(1) | Value::Float(1.0))) {
        return Err("its `format` is not 1".into());
    }
    match file.entries.into_iter().rfind(|(key, _)| *key == Value::from("data")) {
        Some((_, Value::Table(data))) => Ok(data),
        _ => Err("its `data` is not a table".into()),
    }
}

struct Parser<'a> {
    text: &'a [u8],
    at: usize,
}

impl<'a> Parser<'a> {
    fn line(&self) -> usize {
        1 + self.text[..self.at].iter().filter(|&&byte| byte == b'\n').count()
    }

    fn rest(&self) -> &'a [u8] {
        &self.text[self.at..]
    }

    fn peek(&self) -> Option<u8> {
        self.text.get(self.at).copied()
    }

    fn take_while(&mut self, fits: impl Fn(u8) -> bool) -> &'a [u8] {
        let start = self.at;
        while self.peek().is_some_and(&fits) {
            self.at += 1;
        }
        &self.text[start..self.at]
    }

    /// Passes over spaces and comments, and returns the byte that follows.
    fn skip_space(&mut self) -> Parsed<Option<u8>> {
        loop {
            match self.peek() {
                Some(b' ' | b'\t'..=b'\r') => self.at += 1,
                Some(b'-') if self.rest().starts_with(b"--") => {
                    self.at += 2;
                    if self.long_string()?.is_none() {
                        self.take_while(|byte| byte != b'\n' && byte != b'\r');
                    }
                }
                next => return Ok(next),
            }
        }
    }

    /// Takes `symbol` if it comes next.
    fn accept(&mut self, symbol: u8) -> Parsed<bool> {
        let is_next = self.skip_space()? == Some(symbol);
        self.at += usize::from(is_next);
        Ok(is_next)
    }

    fn expect(&mut self, symbol: u8) -> Parsed<()> {
        if self.accept(symbol)? { Ok(()) } else { Err(format!("expected `{}`", char::from(symbol))) }
    }

    fn word(&mut self) -> &'a [u8] {
        self.take_while(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    }

    fn file(&mut self) -> Parsed<Table> {
        self.skip_space()?;
        if self.word() != b"return" {
            return Err("expected `return`".into());
        }
        let file = self.table(0)?;
        self.accept(b';')?;
        if self.skip_space()?.is_some() {
            return Err("there is more after the last `}`".into());
        }
        Ok(file)
    }

    fn table(&mut self, depth: usize) -> Parsed<Table> {
        if depth > MAX_DEPTH {
            return Err(format!("tables nest over {MAX_DEPTH} deep"));
        }
        self.expect(b'{')?;
        let mut entries = Vec::new();
        let mut position = 0;
        while !self.accept(b'}')? {
            let key = self.key(depth)?.unwrap_or_else(|| {
                position += 1;
                Value::Integer(position)
            });
            if let Some(value) = self.value(depth)? {
                entries.push((key, value));
            }
            if !self.accept(b',')? && !self.accept(b';')? && self.peek() != Some(b'}') {
                return Err("expected `,` or `}`".into());
            }
        }
        Ok(Table { entries })
    }

    /// Takes `name =` or `[key] =`. An item of a list has neither.
    fn key(&mut self, depth: usize) -> Parsed<Option<Value>> {
        let start = self.at;
        match self.rest() {
            [b'[', b'[' | b'=', ..] => Ok(None),
            [b'[', ..] => {
                self.at += 1;
                let key = match self.value(depth)? {
                    None | Some(Value::Table(_)) => return Err("a key cannot be nil or a table".into()),
                    Some(Value::Float(number)) if number.is_nan() => return Err("a key cannot be NaN".into()),
                    key => key,
                };
                self.expect(b']')?;
                self.expect(b'=')?;
                Ok(key)
            }
            [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => {
                let name = self.word();
                if self.accept(b'=')? {
                    return Ok(Some(Value::String(name.into())));
                }
                self.at = start;
                Ok(None)
            }
            _ => Ok(None),
        }
    }

    /// `None` is nil.
    fn value(&mut self, depth: usize) -> Parsed<Option<Value>> {
        const EXPECTED: &str = "expected a string, a number, a table, true or false";
        Ok(Some(match self.skip_space()?.ok_or("the file ends early")? {
            b'{' => Value::Table(self.table(depth + 1)?),
            quote @ (b'"' | b'\'') => Value::String(self.quoted_string(quote)?),
            b'[' => Value::String(self.long_string()?.ok_or(EXPECTED)?),
            b'0'..=b'9' | b'.' => self.number(false)?,
            b'-' => {
                self.at += 1;
                self.skip_space()?;
                self.number(true)?
            }
            b'(' if self.rest().starts_with(b"(0/0)") => {
                self.at += "(0/0)".len();
                Value::Float(f64::NAN)
            }
            _ => match self.word() {
                b"true" => Value::Boolean(true),
                b"false" => Value::Boolean(false),
                b"nil" => return Ok(None),
                _ => return Err(EXPECTED.into()),
            },
        }))
    }

    fn number(&mut self, is_negative: bool) -> Parsed<Value> {
        let start = self.at;
        let is_hex = matches!(self.rest(), [b'0', b'x' | b'X', ..]);
        let exponent_mark = if is_hex { b'p' } else { b'e' };
        let is_digit = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'.';
        let ends_in_mark = self.take_while(is_digit).last().is_some_and(|it| it.eq_ignore_ascii_case(&exponent_mark));
        if ends_in_mark && matches!(self.peek(), Some(b'+' | b'-')) {
            self.at += 1;
            self.take_while(is_digit);
        }
        let digits = str::from_utf8(&self.text[start..self.at]).unwrap_or_default();
        let number = if is_hex { hexadecimal(&digits[2..]) } else { decimal(digits) };
        match number.ok_or("a number is malformed")? {
            Value::Integer(number) if is_negative => Ok(Value::Integer(number.wrapping_neg())),
            Value::Float(number) if is_negative => Ok(Value::Float(-number)),
            number => Ok(number),
        }
    }

    /// Takes one line break, however the editor wrote it.
    fn accept_line_break(&mut self) -> bool {
        self.at += match self.rest() {
            [b'\r', b'\n', ..] | [b'\n', b'\r', ..] => 2,
            [b'\r' | b'\n', ..] => 1,
            _ => return false,
        };
        true
    }

    /// Takes `[[text]]` or `[==[text]==]`, if one comes next.
    fn long_string(&mut self) -> Parsed<Option<Vec<u8>>> {
        let Some(after) = self.rest().strip_prefix(b"[") else { return Ok(None) };
        let level = after.iter().take_while(|&&byte| byte == b'=').count();
        if after.get(level) != Some(&b'[') {
            return Ok(None);
        }
        self.at += level + 2;
        self.accept_line_break();
        let end = format!("]{}]", "=".repeat(level));
        let mut bytes = Vec::new();
        while !self.rest().starts_with(end.as_bytes()) {
            if self.accept_line_break() {
                bytes.push(b'\n');
            } else {
                bytes.push(self.peek().ok_or("a long string or comment is not closed")?);
                self.at += 1;
            }
        }
        self.at += end.len();
        Ok(Some(bytes))
    }

    fn quoted_string(&mut self, quote: u8) -> Parsed<Vec<u8>> {
        self.at += 1;
        let mut bytes = Vec::new();
        loop {
            bytes.extend_from_slice(self.take_while(|byte| byte != quote && !matches!(byte, b'\\' | b'\n' | b'\r')));
            match self.peek() {
                Some(b'\\') => {
                    self.at += 1;
                    self.escape(&mut bytes).ok_or("a string has an unknown escape; write `\\\\` for a backslash")?;
                }
                Some(byte) if byte == quote => {
                    self.at += 1;
                    return Ok(bytes);
                }
                _ => return Err("a string is not closed".into()),
            }
        }
    }

    /// Takes what follows a backslash.
    fn escape(&mut self, bytes: &mut Vec<u8>) -> Option<()> {
        if self.accept_line_break() {
            bytes.push(b'\n');
            return Some(());
        }
        let number = |digits: &[u8], radix| u32::from_str_radix(str::from_utf8(digits).ok()?, radix).ok();
        let rest = self.rest();
        let letter = self.peek()?;
        self.at += 1;
        match letter {
            b'a' => bytes.push(7),
            b'b' => bytes.push(8),
            b'f' => bytes.push(12),
            b'n' => bytes.push(b'\n'),
            b'r' => bytes.push(b'\r'),
            b't' => bytes.push(b'\t'),
            b'v' => bytes.push(11),
            b'\\' | b'"' | b'\'' => bytes.push(letter),
            b'z' => _ = self.take_while(|byte| byte.is_ascii_whitespace()),
            b'x' => {
                bytes.push(number(rest.get(1..3)?, 16)? as u8);
                self.at += 2;
            }
            b'0'..=b'9' => {
                let length = rest.iter().take(3).take_while(|byte| byte.is_ascii_digit()).count();
                bytes.push(number(&rest[..length], 10)?.try_into().ok()?);
                self.at += length - 1;
            }
            b'u' if self.peek() == Some(b'{') => {
                self.at += 1;
                let character = char::from_u32(number(self.word(), 16)?)?;
                self.expect(b'}').ok()?;
                bytes.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
            }
            _ => return None,
        }
        Some(())
    }
}

/// As in Lua, a whole number that is too large becomes a float.
fn decimal(digits: &str) -> Option<Value> {
    if !digits.starts_with(|first: char| first.is_ascii_digit() || first == '.') {
        return None;
    }
    digits.parse().map(Value::Integer).or_else(|_| digits.parse().map(Value::Float)).ok()
}

/// What follows `0x`: an integer, which wraps around as in Lua, or a float such as `1.8p-2`.
fn hexadecimal(digits: &str) -> Option<Value> {
    let (mantissa, exponent) = digits.split_once(['p', 'P']).unwrap_or((digits, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let nibbles: Vec<u32> = whole.chars().chain(fraction.chars()).map(|it| it.to_digit(16)).collect::<Option<_>>()?;
    if nibbles.is_empty() {
        return None;
    }
    if whole.len() == digits.len() {
        return Some(Value::Integer(nibbles.iter().fold(0, |sum, &nibble| sum << 4 | i64::from(nibble))));
    }
    let number = nibbles.iter().fold(0.0, |sum, &nibble| sum * 16.0 + f64::from(nibble));
    let exponent = i64::from(exponent.parse::<i32>().ok()?) - 4 * fraction.len() as i64;
    // In two steps, since the power of two alone may be out of a float's range.
    let exponent = exponent.clamp(-2044, 2046);
    let power_of_two = |exponent: i64| f64::from_bits(((exponent + 1023) as u64) << 52);
    Some(Value::Float(number * power_of_two(exponent / 2) * power_of_two(exponent - exponent / 2)))
}
