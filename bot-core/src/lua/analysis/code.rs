//! Finds calls, arguments and the strings that an expression can give, in a file's tokens.

use std::ops::Range;

use super::tokens::{Token, tokens};

/// The positions of an expression's tokens.
pub(super) type Span = Range<usize>;

/// What is known of a string before the script runs.
pub(super) enum Text {
    Exact(String),
    /// It starts with this, which is empty if nothing is known.
    Prefix(String),
}

impl Text {
    pub const UNKNOWN: Text = Text::Prefix(String::new());
}

/// A file that Lua has compiled, so its brackets match and their depth is limited.
pub(super) struct Code {
    tokens: Vec<Token>,
    /// For each token that opens or closes a bracket or a block, where the other end is. For others, their own place.
    partners: Vec<usize>,
}

impl Code {
    pub fn new(source: &str) -> Code {
        let tokens = tokens(source);
        let mut partners: Vec<usize> = (0..tokens.len()).collect();
        let mut open = Vec::new();
        for (at, token) in tokens.iter().enumerate() {
            let Token::Symbol(symbol) = token else { continue };
            match symbol.as_str() {
                "(" | "[" | "{" | "function" | "do" | "if" | "repeat" => open.push(at),
                ")" | "]" | "}" | "end" | "until" => partners.swap(at, open.pop().unwrap_or(at)),
                _ => {}
            }
        }
        Code { tokens, partners }
    }

    pub fn positions(&self) -> Span {
        0..self.tokens.len()
    }

    pub fn partner(&self, at: usize) -> usize {
        self.partners[at]
    }

    /// Empty if the token is something else.
    pub fn symbol(&self, at: usize) -> &str {
        match self.tokens.get(at) {
            Some(Token::Symbol(symbol)) => symbol,
            _ => "",
        }
    }

    pub fn symbol_before(&self, at: usize) -> &str {
        at.checked_sub(1).map_or("", |before| self.symbol(before))
    }

    pub fn name(&self, at: usize) -> Option<&str> {
        match self.tokens.get(at)? {
            Token::Name(name) => Some(name),
            _ => None,
        }
    }

    pub fn name_before(&self, at: usize) -> Option<&str> {
        self.name(at.checked_sub(1)?)
    }

    pub fn literal(&self, at: usize) -> Option<&str> {
        match self.tokens.get(at)? {
            Token::Text(text) => Some(text),
            _ => None,
        }
    }

    /// Whether a `[` after this token would index something, as opposed to starting a key in a table constructor.
    pub fn can_be_indexed(&self, at: usize) -> bool {
        self.name(at).is_some() || matches!(self.symbol(at), ")" | "]")
    }

    /// Whether the expression is one literal of any kind.
    pub fn is_constant(&self, span: &Span) -> bool {
        span.len() == 1 && matches!(self.tokens[span.start], Token::Text(_) | Token::Constant)
    }

    /// Whether the bracket at `close` ends an index such as `["name"]`.
    pub fn closes_named_key(&self, close: usize) -> bool {
        self.symbol(close) == "]" && self.partner(close) + 2 == close && self.literal(close - 1).is_some()
    }

    /// The name that an expression such as `bot` or `self.bot` ends with.
    pub fn variable(&self, span: &Span) -> Option<&str> {
        if span.is_empty() { None } else { self.name(span.end - 1) }
    }

    /// Where the expression that ends at `last` starts, if it is made of names, indexes and calls.
    pub fn path_start(&self, last: usize) -> usize {
        let mut at = self.partner(last).min(last);
        loop {
            let step = match (self.symbol_before(at), self.symbol(at)) {
                ("." | ":", _) if at >= 2 => 2,
                (_, "(" | "[") if at >= 1 && self.can_be_indexed(at - 1) => 1,
                _ => return at,
            };
            at = self.partner(at - step).min(at - step);
        }
    }

    /// Whether the name at `at` is the one in `function name(`, `function a.name(` or `function a:name(`.
    pub fn names_a_function(&self, at: usize) -> bool {
        self.symbol(at + 1) == "(" && self.symbol_before(self.path_start(at)) == "function"
    }

    /// Cuts an expression at each `separator` that is outside its brackets and blocks.
    pub fn split(&self, span: Span, separator: &str) -> Vec<Span> {
        let mut parts = Vec::new();
        let mut start = span.start;
        let mut at = span.start;
        while at < span.end {
            if self.symbol(at) == separator {
                parts.push(start..at);
                start = at + 1;
            }
            at = self.partner(at).max(at) + 1;
        }
        if !span.is_empty() {
            parts.push(start..span.end);
        }
        parts
    }

    /// The list of expressions that starts at `start`, as after an `=`.
    pub fn expression_list(&self, start: usize) -> Vec<Span> {
        let mut at = start;
        let mut follows_value = false;
        while at < self.tokens.len() {
            follows_value = match self.symbol(at) {
                "" | "function" if follows_value && self.literal(at).is_none() => break,
                "" | "function" | "(" | "[" | "{" | "..." => true,
                "and" | "or" | "not" => false,
                ")" | "]" | "}" | ";" | "=" | "::" => break,
                keyword if keyword.starts_with(char::is_alphabetic) => break,
                _ => false,
            };
            at = self.partner(at).max(at) + 1;
        }
        self.split(start..at, ",")
    }

    /// The arguments that stand directly after the token at `last`.
    pub fn arguments_after(&self, last: usize) -> Option<Vec<Span>> {
        let next = last + 1;
        if self.symbol(next) == "(" {
            return Some(self.split(next + 1..self.partner(next), ","));
        }
        let is_bare = self.literal(next).is_some() || self.symbol(next) == "{";
        is_bare.then(|| self.split(next..self.partner(next) + 1, ","))
    }

    /// The arguments with which the expression that ends at `last` is called, be it through `pcall` or `xpcall`.
    pub fn call(&self, last: usize) -> Option<Vec<Span>> {
        if !matches!(self.symbol(last + 1), "," | ")") {
            return self.arguments_after(last);
        }
        let bracket = self.path_start(last).checked_sub(1).filter(|at| self.symbol(*at) == "(")?;
        let own_arguments = match self.name_before(bracket)? {
            "pcall" => 1,
            "xpcall" => 2,
            _ => return None,
        };
        Some(self.arguments_after(bracket - 1)?.into_iter().skip(own_arguments).collect())
    }

    /// Every string that an expression can give.
    pub fn texts(&self, span: Span) -> Vec<Text> {
        let mut texts = Vec::new();
        for alternative in self.split(span, "or") {
            // What stands before an `and` is the result only when it is nil or false.
            let Some(result) = self.split(alternative, "and").pop() else { continue };
            if self.symbol(result.start) == "(" && self.partner(result.start) + 1 == result.end {
                texts.extend(self.texts(result.start + 1..result.end - 1));
            } else {
                texts.push(self.concatenation(result));
            }
        }
        texts
    }

    fn concatenation(&self, span: Span) -> Text {
        let mut known = String::new();
        for part in self.split(span, "..") {
            match self.literal(part.start) {
                Some(text) if part.len() == 1 => known.push_str(text),
                _ => {
                    let pattern = self.format_pattern(&part).unwrap_or_default();
                    known.extend(pattern.chars().take_while(|it| *it != '%'));
                    return Text::Prefix(known);
                }
            }
        }
        Text::Exact(known)
    }

    /// The pattern, if the expression is `("pattern"):format(...)` or `string.format("pattern", ...)`.
    fn format_pattern(&self, span: &Span) -> Option<&str> {
        let at = span.start;
        let is_call_of_format = |name| {
            self.name(name) == Some("format") && self.symbol(name + 1) == "(" && self.partner(name + 1) + 1 == span.end
        };
        if self.symbol(at) == "(" && self.symbol(at + 2) == ")" && is_call_of_format(at + 4) {
            self.literal(at + 1)
        } else if self.name(at) == Some("string") && is_call_of_format(at + 2) && self.symbol(at + 5) == "," {
            self.literal(at + 4)
        } else {
            None
        }
    }
}
