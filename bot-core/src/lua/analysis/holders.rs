//! Works out which variables may hold a bot, to tell `bot.count` from `item.count` and `bot[key]` from `list[index]`.
//!
//! Variables and fields are told apart by name alone, across all files. That can only add to the result.

use std::collections::{HashMap, HashSet};

use super::code::{Code, Span};

/// Whatever these are called on is taken for a bot.
const COMMON_METHODS: &[&str] = &[
    "join", "connect", "sleep", "think", "send", "expect", "on", "on_event", "every", "say", "time", "check", "request",
];
/// Lua's own functions, none of which is a bot's method under another name.
const STANDARD_FUNCTIONS: &[&str] = &[
    "assert",
    "error",
    "getmetatable",
    "ipairs",
    "next",
    "pairs",
    "pcall",
    "print",
    "rawequal",
    "rawget",
    "rawlen",
    "rawset",
    "require",
    "select",
    "setmetatable",
    "tonumber",
    "tostring",
    "type",
    "xpcall",
];

#[derive(Default)]
pub(super) struct Holders<'a> {
    names: HashSet<&'a str>,
    /// Whether the code passes a variable to a function that it holds as a value, which could be any method.
    pub calls_values: bool,
    /// For each name, those that are given its value.
    flows: HashMap<&'a str, Vec<&'a str>>,
    /// The parameters of the functions that have each name.
    functions: HashMap<&'a str, Vec<Vec<&'a str>>>,
    /// The names that are given a new table.
    tables: HashSet<&'a str>,
}

impl<'a> Holders<'a> {
    pub fn find(files: &'a [Code]) -> Holders<'a> {
        let mut holders = Holders::default();
        holders.names.insert("bot");
        for code in files {
            for at in code.positions() {
                match code.symbol(at) {
                    "function" => holders.note_function(code, at),
                    "=" => holders.note_assignment(code, at),
                    _ => {}
                }
            }
        }
        for code in files {
            for at in code.positions().filter(|at| code.can_be_indexed(*at)) {
                holders.note_call(code, at);
            }
        }
        holders.follow_flows();
        holders
    }

    pub fn contains(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    fn note_function(&mut self, code: &'a Code, keyword: usize) {
        let Some(bracket) = (keyword..code.partner(keyword)).find(|at| code.symbol(*at) == "(") else { return };
        let parameters: Vec<&str> = (bracket..code.partner(bracket)).filter_map(|at| code.name(at)).collect();
        let name = match code.symbol_before(keyword) {
            "=" => code.name_before(keyword - 1),
            _ => code.name_before(bracket),
        };
        // The function that a file ends by returning is the one that is given the bot.
        let ends_file = code.partner(keyword) + 2 >= code.positions().end;
        if code.symbol_before(keyword) == "return" && ends_file {
            self.names.extend(parameters.first().copied());
        }
        if let Some(name) = name {
            self.functions.entry(name).or_default().push(parameters);
        }
    }

    fn note_assignment(&mut self, code: &'a Code, equals: usize) {
        let mut targets = Vec::new();
        let mut at = equals;
        while let Some(name) = code.name_before(at) {
            targets.insert(0, name);
            if code.symbol_before(at - 1) != "," {
                break;
            }
            at -= 2;
        }
        let values = code.expression_list(equals + 1);
        // In `{ a = b, c = d }`, what looks like the list `b, c` is only `c`.
        if let (Some(target), Some(value)) = (targets.last(), values.first()) {
            self.note_flow(code, value, target);
        }
        for (target, value) in targets.iter().zip(&values) {
            self.note_flow(code, value, target);
            if code.symbol(value.start) == "{" {
                self.tables.insert(*target);
            }
        }
    }

    fn note_flow(&mut self, code: &'a Code, value: &Span, target: &'a str) {
        for alternative in code.split(value.clone(), "or") {
            if let Some(source) = code.variable(&alternative) {
                self.flows.entry(source).or_default().push(target);
            }
        }
    }

    /// `last` is the last token of an expression that may be called.
    fn note_call(&mut self, code: &'a Code, last: usize) {
        let Some(arguments) = code.call(last).filter(|_| !code.names_a_function(last)) else { return };
        let name = code.name(last);
        if code.symbol_before(last) == ":" && name.is_some_and(|name| COMMON_METHODS.contains(&name)) {
            self.names.extend(code.name_before(last - 1));
        }
        if let Some(definitions) = name.and_then(|name| self.functions.get(name)).cloned() {
            for (parameter, argument) in definitions.iter().flat_map(|parameters| parameters.iter().zip(&arguments)) {
                self.note_flow(code, argument, parameter);
            }
            return;
        }
        let is_field = matches!(code.symbol_before(last), "." | ":");
        let is_value = match name {
            Some(name) => !is_field && !STANDARD_FUNCTIONS.contains(&name),
            None => !code.closes_named_key(last),
        };
        if is_value && let Some(first) = arguments.first().and_then(|first| code.variable(first)) {
            self.calls_values = true;
            if !self.tables.contains(first) {
                self.names.insert(first);
            }
        }
    }

    fn follow_flows(&mut self) {
        let mut pending: Vec<&str> = self.names.iter().copied().collect();
        while let Some(name) = pending.pop() {
            for target in self.flows.remove(name).unwrap_or_default() {
                if self.names.insert(target) {
                    pending.push(target);
                }
            }
        }
    }
}
