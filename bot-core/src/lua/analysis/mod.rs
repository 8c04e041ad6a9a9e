//! Reads a script and its modules before they run, for what they will ask of a bot.
//!
//! Where the code hides what it does, the answer is the one that is safe: it may track, and it may count anything.

mod bytecode;
mod causes;
mod code;
mod holders;
#[cfg(test)]
mod tests;
mod tokens;

use std::collections::BTreeSet;

pub(super) use self::bytecode::fields_read;
use self::code::{Code, Span, Text};
use self::holders::Holders;
use crate::verdict::Names;
use crate::{EventKind, Topic, Topics, Tracking};

/// Besides the verbs that say so themselves.
const WORLD_METHODS: &[&str] = &["track", "nearest", "entities", "self", "inventory"];
const EVENT_METHODS: &[&str] = &["on_event", "expect_event"];
const TOPIC_METHODS: &[(&str, Topic)] = &[
    ("players", Topic::Players),
    ("scoreboard", Topic::Scoreboard),
    ("boss_bars", Topic::BossBars),
    ("dialog", Topic::Dialogs),
    ("answer_dialog", Topic::Dialogs),
];
const GATHERING_METHODS: &[&str] = &["at_rate", "meet"];
const WALKING_METHODS: &[&str] = &["step", "travel", "walk_to", "wander"];

/// The names that a script can give to `bot:count`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CounterNames {
    /// Those that are written out.
    pub known: BTreeSet<String>,
    /// False if the script also computes names.
    pub is_complete: bool,
    /// How the computed names start. An empty one stands for any name.
    pub prefixes: BTreeSet<String>,
}

impl CounterNames {
    /// False only if the script cannot count `name`.
    pub fn can_count(&self, name: &str) -> bool {
        self.known.contains(name) || self.prefixes.iter().any(|prefix| name.starts_with(prefix))
    }

    fn add(&mut self, name: Text) {
        match name {
            Text::Exact(name) => {
                self.known.insert(name);
            }
            Text::Prefix(prefix) => {
                self.is_complete = false;
                self.prefixes.insert(prefix);
            }
        }
    }
}

impl Default for CounterNames {
    /// Those of a script that counts nothing.
    fn default() -> CounterNames {
        CounterNames { known: BTreeSet::new(), is_complete: true, prefixes: BTreeSet::new() }
    }
}

#[derive(Default)]
pub(super) struct Analysis {
    pub tracking: Tracking,
    pub topics: Topics,
    pub counters: CounterNames,
    pub causes: Names,
    /// The names of its rates and meetings.
    pub gatherings: CounterNames,
}

impl Analysis {
    /// `read_module` gives the source of a module, if there is one that compiles. `source` must compile too.
    pub fn of(source: &str, mut read_module: impl FnMut(&str) -> Option<String>) -> Analysis {
        let mut analysis = Analysis::default();
        let mut files = Vec::new();
        let mut seen = BTreeSet::new();
        let mut pending = vec![Code::new(source)];
        while let Some(code) = pending.pop() {
            for module in code.positions().flat_map(|at| loaded_code(&code, at)) {
                match module {
                    Text::Exact(name) if seen.insert(name.clone()) => {
                        pending.extend(read_module(&name).map(|source| Code::new(&source)));
                    }
                    Text::Exact(_) => {}
                    Text::Prefix(_) => analysis.assume_anything(),
                }
            }
            files.push(code);
        }
        let holders = Holders::find(&files);
        for code in &files {
            for at in code.positions() {
                for cause in causes::raised_at(code, at) {
                    analysis.add_cause(cause);
                }
                if picks_method_by_computed_name(code, at, &holders) {
                    analysis.assume_anything();
                } else if let Some(method) = method_use(code, at, &holders) {
                    analysis.note(code, method);
                }
            }
        }
        analysis
    }

    fn assume_anything(&mut self) {
        self.tracking = Tracking::World;
        self.topics = Topics::ALL;
        self.counters.add(Text::UNKNOWN);
        self.add_cause(Text::UNKNOWN);
        self.gatherings.add(Text::UNKNOWN);
    }

    fn add_cause(&mut self, cause: Text) {
        match cause {
            Text::Exact(name) => self.causes.known.insert(name),
            Text::Prefix(prefix) => self.causes.prefixes.insert(prefix),
        };
    }

    fn note(&mut self, code: &Code, method: MethodUse) {
        let first_argument = || match method.argument.clone() {
            Some(span) => code.texts(span),
            None => vec![Text::UNKNOWN],
        };
        if method.name == "count" {
            for name in first_argument() {
                self.counters.add(name);
            }
        } else if GATHERING_METHODS.contains(&method.name) {
            for name in first_argument() {
                self.gatherings.add(name);
            }
        } else if WALKING_METHODS.contains(&method.name) {
            self.tracking = self.tracking.max(Tracking::Terrain);
        } else if needs_world(method.name) {
            self.tracking = Tracking::World;
        } else if EVENT_METHODS.contains(&method.name) {
            for event in first_argument() {
                self.note_event(&event);
            }
        } else if let Some(&(_, topic)) = TOPIC_METHODS.iter().find(|(name, _)| *name == method.name) {
            self.topics.add(Topics::of(topic));
        }
    }

    fn note_event(&mut self, event: &Text) {
        let may_be = |name: &str| match event {
            Text::Exact(exact) => name == exact,
            Text::Prefix(prefix) => name.starts_with(prefix),
        };
        for (_, kind) in EventKind::ALL.into_iter().filter(|(name, _)| may_be(name)) {
            if kind.needs_world() {
                self.tracking = Tracking::World;
            }
            if let Some(topic) = kind.topic() {
                self.topics.add(Topics::of(topic));
            }
        }
    }
}

fn needs_world(method: &str) -> bool {
    let verb = crate::games::GAMES.iter().find_map(|game| game.verbs.find(method));
    WORLD_METHODS.contains(&method) || verb.is_some_and(|verb| verb.spec.rules.needs_world)
}

/// The modules that the token at `at` brings in. Code that cannot be read beforehand is an unknown module.
fn loaded_code(code: &Code, at: usize) -> Vec<Text> {
    let is_globals = |name| matches!(name, Some("_G" | "_ENV"));
    let is_field = matches!(code.symbol_before(at), "." | ":") && !is_globals(code.name_before(at - 1));
    if is_field || code.symbol(at + 1) == "=" {
        return Vec::new();
    }
    match code.name(at) {
        Some("require") => match code.call(at).as_deref() {
            Some([name, ..]) => code.texts(name.clone()),
            _ => vec![Text::UNKNOWN],
        },
        Some("load") => vec![Text::UNKNOWN],
        name if is_globals(name) && code.symbol(at + 1) != "." => vec![Text::UNKNOWN],
        _ => Vec::new(),
    }
}

/// Whether `at` is the bracket of `bot[expression]`, or the name in `getmetatable(bot)`.
fn picks_method_by_computed_name(code: &Code, at: usize, holders: &Holders) -> bool {
    if code.name(at) == Some("getmetatable") {
        return code.name(at + 2).is_some_and(|name| holders.contains(name));
    }
    if code.symbol(at) != "[" || !code.name_before(at).is_some_and(|name| holders.contains(name)) {
        return false;
    }
    let end = code.partner(at);
    !code.is_constant(&(at + 1..end)) && code.symbol(end + 1) != "="
}

/// A place where the code may reach a bot's method.
struct MethodUse<'a> {
    name: &'a str,
    /// The first argument after the bot, if the call is in sight.
    argument: Option<Span>,
}

fn method_use<'a>(code: &'a Code, at: usize, holders: &Holders) -> Option<MethodUse<'a>> {
    if let Some(name) = code.literal(at) {
        let is_key = code.symbol_before(at) == "[" && code.symbol(at + 1) == "]";
        if is_key && at >= 2 && code.can_be_indexed(at - 2) {
            return field_use(code, name, at - 1..at + 2, holders);
        }
        // The string may travel to an index on a bot that was not recognised as one.
        return holders.calls_values.then_some(MethodUse { name, argument: None });
    }
    let name = code.name(at).filter(|_| !code.names_a_function(at))?;
    match code.symbol_before(at) {
        ":" => Some(MethodUse { name, argument: code.arguments_after(at)?.into_iter().next() }),
        "." => field_use(code, name, at - 1..at + 1, holders),
        _ => None,
    }
}

/// `index` covers `.name` or `["name"]`.
fn field_use<'a>(code: &Code, name: &'a str, index: Span, holders: &Holders) -> Option<MethodUse<'a>> {
    if let Some(arguments) = code.call(index.end - 1) {
        return Some(MethodUse { name, argument: arguments.into_iter().nth(1) });
    }
    let may_be_bot = match code.name_before(index.start) {
        // The second test finds `retry(b.kill, b)`.
        Some(owner) => {
            holders.contains(owner) || (code.symbol(index.end) == "," && code.name(index.end + 1) == Some(owner))
        }
        None => holders.calls_values,
    };
    (may_be_bot && code.symbol(index.end) != "=").then_some(MethodUse { name, argument: None })
}
