//! An NPC's pages, whose markup is `<label/@key>` for a link and `{text/colour}` for a colour.

use super::packets::NpcPage;
use crate::Link;
use crate::world::{Window, is_named};

pub(super) const FIRST_PAGE: &str = "@MAIN";
/// The server hears the bot from 16 tiles; this near, a player could click on the NPC.
pub(super) const TALKING_REACH: u32 = 4;
/// In UTF-16 units, without the brackets that it is sent in. The server kicks for more.
const LONGEST_KEY: usize = 28;

/// Something that the server does only while a page with one of these keys is open.
pub(super) struct Service {
    pub noun: &'static str,
    keys: &'static [&'static str],
}

pub(super) const SHOP: Service = Service { noun: "shop", keys: &["@BUY", "@BUYSELL", "@BUYNEW", "@BUYSELLNEW"] };
pub(super) const BUYER: Service = Service { noun: "buyer", keys: &["@SELL", "@BUYSELL"] };
pub(super) const REPAIRS: Service = Service { noun: "repairs", keys: &["@REPAIR"] };
pub(super) const STORE: Service = Service { noun: "storage", keys: &["@STORAGE"] };

/// A kind of tag: `open`, a label, `separator`, a value, `close`.
struct Markup {
    open: &'static str,
    separator: &'static str,
    close: &'static str,
}

const COLOUR: Markup = Markup { open: "{", separator: "/", close: "}" };
const LINK: Markup = Markup { open: "<", separator: "/@", close: ">" };

struct Choice {
    label: String,
    key: String,
}

#[derive(Default)]
pub(super) struct Dialogue {
    /// Whom the bot last called.
    pub npc: Option<i64>,
    /// The key of the page that it last asked for.
    pub key: String,
    /// What the NPC multiplies the cost of a repair by.
    pub repair_rate: f32,
    /// The NPC whose page `talk` has left open, until the bot does something that may make the server forget it.
    pub open_with: Option<i64>,
    /// The links of the page shown. The server answers no other key but the first page's.
    choices: Vec<Choice>,
}

impl Service {
    pub fn is_at(&self, key: &str) -> bool {
        self.keys.iter().any(|page| page.eq_ignore_ascii_case(key))
    }
}

impl Markup {
    /// Replaces each tag with its label, and shows the label and the value to `found`.
    fn strip(&self, line: &str, mut found: impl FnMut(&str, &str)) -> String {
        let mut pieces = line.split(self.open);
        let mut plain = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            if let Some((tag, after)) = piece.split_once(self.close)
                && let Some((label, value)) = tag.split_once(self.separator)
            {
                found(label, value);
                plain.extend([label, after]);
            } else {
                plain.extend([self.open, piece]);
            }
        }
        plain
    }
}

pub(super) fn is_sendable_key(key: &str) -> bool {
    key.encode_utf16().count() <= LONGEST_KEY
}

pub(super) fn without_colours(line: &str) -> String {
    COLOUR.strip(line, |_, _| {})
}

impl Dialogue {
    pub fn read_page(&mut self, page: NpcPage, link: &mut Link) {
        let Some(world) = link.world_mut() else { return };
        self.choices.clear();
        let lines: Vec<String> = page.lines().map(|line| self.read_line(line)).collect();
        let npc = self.npc.and_then(|npc| world.entity(npc));
        world.window = Some(Window {
            title: npc.map(|npc| npc.name.clone()).unwrap_or_default(),
            text: lines.join("\n"),
            choices: self.choices.iter().map(|choice| choice.label.clone()).collect(),
            items: Vec::new(),
        });
    }

    /// Notes the line's links, and returns its plain text.
    fn read_line(&mut self, line: &str) -> String {
        // Doubled brackets make a link a large button.
        let line = line.replace("<<", "<").replace(">>", ">");
        let line = without_colours(&line);
        LINK.strip(&line, |label, value| {
            let key = value.split_once('/').map_or(value, |(key, _colour)| key);
            self.choices.push(Choice { label: label.into(), key: format!("@{key}") });
        })
    }

    /// The key of the link with that label or key, or else of the first whose label holds it.
    pub fn key_of(&self, wanted: &str) -> Option<&str> {
        let is_exact =
            |choice: &&Choice| choice.label.eq_ignore_ascii_case(wanted) || choice.key.eq_ignore_ascii_case(wanted);
        let exact = self.choices.iter().find(is_exact);
        let choice = exact.or_else(|| self.choices.iter().find(|choice| is_named(&choice.label, wanted)))?;
        Some(&choice.key)
    }

    pub fn key_for(&self, service: &Service) -> Option<&str> {
        self.choices.iter().map(|choice| choice.key.as_str()).find(|key| service.is_at(key))
    }
}
