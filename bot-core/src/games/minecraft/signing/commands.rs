//! Finds the message in a command, such as the text of `/tell`, by the server's tree of commands.
//!
//! The server parses the command too, and expects a signature for just what it finds. So this follows its parser,
//! Brigadier, though it checks other arguments only as far as is needed to tell where they end.

/// Bounds the work that a tangled tree can cause. A large server has a few thousand commands.
const MOST_NODES_VISITED: usize = 100_000;
const LONGEST_NAME: usize = 16;

/// How much of a command a node takes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Syntax {
    /// The node's own name.
    Literal,
    /// All the rest, which is signed.
    Message,
    /// All the rest, unsigned.
    Rest,
    Bool,
    Integer,
    Number,
    Word,
    WordOrQuoted,
    /// That many, with spaces between them.
    Coordinates(usize),
    /// A player's name or a selector.
    Players,
    /// A player's name, a selector or a UUID.
    Entities,
    /// Up to a space that is outside of brackets and quotes.
    Other,
}

pub(super) struct Node {
    pub name: Box<str>,
    pub syntax: Syntax,
    pub children: Box<[usize]>,
    /// The node whose children follow in place of its own.
    pub redirect: Option<usize>,
}

#[derive(Default)]
pub(super) struct CommandTree {
    pub nodes: Vec<Node>,
    pub root: usize,
}

#[derive(Debug, PartialEq)]
pub(super) struct MessageArgument<'a> {
    pub name: &'a str,
    pub text: &'a str,
}

/// A way through the tree that takes the whole command.
struct Parsed<'a> {
    message: Option<MessageArgument<'a>>,
}

struct Search<'a> {
    tree: &'a CommandTree,
    may_select: bool,
    visits_left: usize,
}

impl CommandTree {
    /// A message takes all the rest of a command, so there is one at most. `may_select` is whether the server parses
    /// this player's selectors, such as `@a`.
    pub fn message_in<'a>(&'a self, command: &'a str, may_select: bool) -> Option<MessageArgument<'a>> {
        let mut search = Search { tree: self, may_select, visits_left: MOST_NODES_VISITED };
        search.below(self.nodes.get(self.root)?, command)?.message
    }
}

impl<'a> Search<'a> {
    /// Each call takes at least two characters, so a line's length bounds the depth.
    fn below(&mut self, parent: &'a Node, text: &'a str) -> Option<Parsed<'a>> {
        let nodes = &self.tree.nodes;
        let children = &parent.children;
        self.visits_left = self.visits_left.checked_sub(children.len())?;
        let children = children.iter().filter_map(|&child| nodes.get(child));
        // Where a literal matches, no argument is tried.
        let word = first_word(text);
        match children.clone().find(|node| node.syntax == Syntax::Literal && *node.name == *word) {
            Some(literal) => self.through(literal, text),
            None => children.filter(|node| node.syntax != Syntax::Literal).find_map(|node| self.through(node, text)),
        }
    }

    fn through(&mut self, node: &'a Node, text: &'a str) -> Option<Parsed<'a>> {
        let length = self.length_of(node.syntax, text).filter(|&length| length > 0)?;
        let rest = &text[length..];
        if rest.is_empty() {
            let message = (node.syntax == Syntax::Message).then_some(MessageArgument { name: &node.name, text });
            return Some(Parsed { message });
        }
        let rest = rest.strip_prefix(' ')?;
        match node.redirect {
            // What `/execute … run` runs is not the player's own speech, and is not signed.
            Some(target) if target == self.tree.root => Some(Parsed { message: None }),
            Some(target) => self.below(self.tree.nodes.get(target)?, rest),
            None => self.below(node, rest),
        }
    }

    /// How many bytes at the start of `text` have that syntax.
    fn length_of(&self, syntax: Syntax, text: &str) -> Option<usize> {
        let word = first_word(text);
        match syntax {
            Syntax::Literal => Some(word.len()),
            Syntax::Message | Syntax::Rest => Some(text.len()),
            Syntax::Bool => matches!(word, "true" | "false").then_some(word.len()),
            Syntax::Integer => (is_number(word) && !word.contains('.')).then_some(word.len()),
            Syntax::Number => is_number(word).then_some(word.len()),
            Syntax::WordOrQuoted if text.starts_with(['"', '\'']) => length_of_nested(text),
            Syntax::Word | Syntax::WordOrQuoted => is_plain(word).then_some(word.len()),
            Syntax::Coordinates(count) => length_of_coordinates(text, count),
            Syntax::Players | Syntax::Entities if text.starts_with('@') => {
                let selector = &text[..length_of_nested(text)?];
                let is_allowed = self.may_select && is_selector(selector, syntax == Syntax::Players);
                is_allowed.then_some(selector.len())
            }
            Syntax::Entities if uuid::Uuid::try_parse(word).is_ok() && word.contains('-') => Some(word.len()),
            Syntax::Players | Syntax::Entities => {
                let length = self.length_of(Syntax::WordOrQuoted, text)?;
                let name = text[..length].trim_matches(['"', '\'']);
                (1..=LONGEST_NAME).contains(&name.chars().count()).then_some(length)
            }
            Syntax::Other => length_of_nested(text),
        }
    }
}

fn first_word(text: &str) -> &str {
    text.split(' ').next().unwrap_or_default()
}

/// Whether it needs no quotes.
fn is_plain(word: &str) -> bool {
    word.chars().all(|character| character.is_ascii_alphanumeric() || "_-.+".contains(character))
}

fn is_number(word: &str) -> bool {
    word.chars().all(|character| character.is_ascii_digit() || "-.".contains(character)) && word.parse::<f64>().is_ok()
}

fn is_selector(text: &str, only_players: bool) -> bool {
    let (kind, filters) = text.split_once('[').unwrap_or((text, ""));
    match kind {
        "@a" | "@p" | "@r" | "@s" => true,
        "@e" | "@n" => !only_players || filters.contains("type=player") || filters.contains("type=minecraft:player"),
        _ => false,
    }
}

fn length_of_coordinates(text: &str, count: usize) -> Option<usize> {
    let is_coordinate = |word: &str| matches!(word, "~" | "^") || is_number(word.trim_start_matches(['~', '^']));
    let words: Vec<&str> = text.split(' ').take(count).collect();
    let fits = words.len() == count && words.iter().all(|word| is_coordinate(word));
    fits.then(|| words.join(" ").len())
}

/// `None` if a bracket or a quote is left open.
fn length_of_nested(text: &str) -> Option<usize> {
    let mut depth = 0usize;
    let mut open_quote = None;
    let mut characters = text.char_indices();
    while let Some((at, character)) = characters.next() {
        match (open_quote, character) {
            (Some(_), '\\') => {
                characters.next();
            }
            (Some(quote), _) if character == quote => open_quote = None,
            (None, '"' | '\'') => open_quote = Some(character),
            (None, '[' | '{') => depth += 1,
            (None, ']' | '}') => depth = depth.saturating_sub(1),
            (None, ' ') if depth == 0 => return Some(at),
            _ => {}
        }
    }
    (depth == 0 && open_quote.is_none()).then_some(text.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn node(name: &str, syntax: Syntax, children: &[usize], redirect: Option<usize>) -> Node {
        Node { name: name.into(), syntax, children: children.into(), redirect }
    }

    /// `/note` takes an argument of that syntax and then a message, `/n` is its alias, and `/run` starts over.
    fn tree(syntax: Syntax) -> CommandTree {
        let nodes = vec![
            node("", Syntax::Literal, &[1, 2, 3, 99], None),
            node("note", Syntax::Literal, &[4, 6], None),
            node("n", Syntax::Literal, &[], Some(1)),
            node("run", Syntax::Literal, &[], Some(0)),
            node("first", syntax, &[5], None),
            node("message", Syntax::Message, &[], None),
            node("list", Syntax::Literal, &[], None),
        ];
        CommandTree { nodes, root: 0 }
    }

    #[test]
    fn the_message_is_what_follows_a_well_formed_argument() {
        let uuid = "11111111-2222-4333-8444-555555555555";
        for (syntax, good, bad) in [
            (Syntax::Players, "Ann", "a_name_of_17_char"),
            (Syntax::Players, "\"Ann B\"", "Änn"),
            (Syntax::Players, r#"@a[name="a \" ] b", x=1]"#, "@a[x=1"),
            (Syntax::Players, "@e[type=player]", "@e"),
            (Syntax::Players, "@s", uuid),
            (Syntax::Entities, uuid, "@ann"),
            (Syntax::Bool, "true", "yes"),
            (Syntax::Integer, "-3", "1.5"),
            (Syntax::Number, ".5", "inf"),
            (Syntax::Word, "a.b", "\"a\""),
            (Syntax::Coordinates(3), "~ ~-1 2.5", "1 2"),
            (Syntax::Other, "stone{a: 'b c'}", "{"),
        ] {
            let tree = tree(syntax);
            let expected = MessageArgument { name: "message", text: "hé  there " };
            assert_eq!(tree.message_in(&format!("note {good} hé  there "), true), Some(expected), "{good}");
            assert_eq!(tree.message_in(&format!("note {bad} hi there"), true), None, "{bad}");
        }
    }

    #[test]
    fn only_what_the_server_would_find_is_signed() {
        let tree = tree(Syntax::Players);
        assert_eq!(tree.message_in("n Ann hi", false).map(|message| message.text), Some("hi"));
        for command in
            ["", "note", "note Ann", "note Ann ", "note list hi", "note @a hi", "run note Ann hi", "x Ann hi"]
        {
            assert_eq!(tree.message_in(command, false), None, "{command}");
        }
        assert_eq!(CommandTree::default().message_in("note Ann hi", true), None);
    }

    #[test]
    fn a_tangled_tree_is_given_up_on() {
        let nodes = vec![node("", Syntax::Word, &[0, 0, 0], None)];
        assert_eq!(CommandTree { nodes, root: 0 }.message_in(&"a ".repeat(128), true), None);
    }
}
