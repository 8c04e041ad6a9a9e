//! An NPC's pages, whose markup is `<label/@key>` for a link and `{text/colour}` for a colour.

use bot_packets::Value;

use crate::world::{Window, World, is_named};

pub(super) const FIRST_PAGE: &str = "@MAIN";
const SHOP_PAGES: [&str; 4] = ["@BUY", "@BUYSELL", "@BUYNEW", "@BUYSELLNEW"];

#[derive(Default)]
pub(super) struct Dialogue {
    /// Whom the bot last called.
    pub npc: Option<i64>,
    /// Of the page shown: labels and their keys. The server answers no other key but the first page's.
    links: Vec<(String, String)>,
}

pub(super) fn is_shop(key: &str) -> bool {
    SHOP_PAGES.iter().any(|it| it.eq_ignore_ascii_case(key))
}

/// Replaces each `open label separator value close` with its label, and shows both parts to `found`.
fn strip_markup(line: &str, [open, separator, close]: [&str; 3], mut found: impl FnMut(&str, &str)) -> String {
    let mut pieces = line.split(open);
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.split_once(close).and_then(|(tag, after)| Some((tag.split_once(separator)?, after))) {
            Some(((label, value), after)) => {
                found(label, value);
                plain.extend([label, after]);
            }
            None => plain.extend([open, piece]),
        }
    }
    plain
}

impl Dialogue {
    pub fn read_page(&mut self, lines: Value, world: &mut World) {
        self.links.clear();
        let lines = lines.children().filter_map(Value::as_str).map(|line| {
            // Doubled brackets make a link a large button.
            let line = strip_markup(&line.replace("<<", "<").replace(">>", ">"), ["{", "/", "}"], |_, _| {});
            strip_markup(&line, ["<", "/@", ">"], |label, key| {
                self.links.push((label.into(), format!("@{}", key.split('/').next().unwrap_or(key))));
            })
        });
        let text = lines.collect::<Vec<_>>().join("\n");
        let title = self.npc.and_then(|npc| world.entity(npc)).map(|npc| npc.name.clone()).unwrap_or_default();
        let choices = self.links.iter().map(|link| link.0.clone()).collect();
        world.window = Some(Window { title, text, choices, items: Vec::new() });
    }

    /// The key of the link with that label or key, or else of the first whose label holds it.
    pub fn key_of(&self, choice: &str) -> Option<&str> {
        let exact = self.links.iter().find(|it| [&it.0, &it.1].iter().any(|it| it.eq_ignore_ascii_case(choice)));
        exact.or_else(|| self.links.iter().find(|link| is_named(&link.0, choice))).map(|link| &*link.1)
    }

    pub fn shop_key(&self) -> Option<&str> {
        self.links.iter().map(|link| &*link.1).find(|key| is_shop(key))
    }
}
