//! What an NPC offers, as far as its script on the server tells.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use bot_packets::text_file;
use pathfinding::prelude::bfs_reach;
use rustc_hash::{FxHashMap, FxHashSet};

use super::dialogue::{BUYER, FIRST_PAGE, REPAIRS, SHOP, STORE, Service, is_sendable_key};
use crate::Tile;
use crate::kit::files::read_at_most;

/// No teleporter hides its offers deeper.
pub(super) const MOST_KEYS: usize = 8;
/// Each with its word for `raw`.
const SERVICES: [(&str, Service); 4] = [("sells", SHOP), ("buys", BUYER), ("stores", STORE), ("repairs", REPAIRS)];

/// The pages by their keys, in upper case.
#[derive(Debug, Default)]
pub(super) struct NpcScript(FxHashMap<String, Page>);

/// All that a page may do. Its conditions are not weighed, since only the server knows which of them hold.
#[derive(Debug, Default, Clone)]
struct Page {
    links: Vec<String>,
    jumps: Vec<String>,
    moves: Vec<Destination>,
    fare: u64,
    /// It takes an item, say, or runs lines from another file.
    does_more: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Destination {
    /// A map's file, in lower case.
    pub file: String,
    /// `None` for a random one.
    pub tile: Option<Tile>,
}

/// Choices that move the player and cost nothing but gold.
#[derive(Debug)]
pub(super) struct Offer {
    /// From the first page's on.
    pub keys: Vec<String>,
    pub to: Destination,
    /// The most that they can cost.
    pub fare: u64,
}

#[derive(Clone, Copy)]
enum Section {
    Conditions,
    Words,
    Actions,
}

/// The keys of a line's links, in upper case. A link is `<label/@key>`, or `<label/@key/colour>`.
pub(super) fn links_in(line: &str) -> impl Iterator<Item = String> {
    let tags = line.split('<').skip(1).filter_map(|rest| rest.split_once('>'));
    let keys = tags.filter_map(|(tag, _)| tag.split_once("/@")?.1.split('/').next());
    keys.map(|key| format!("@{}", key.to_uppercase()))
}

/// Finds a file by a path that was written for Windows, where case does not matter.
pub(super) fn find_file(folder: &Path, path: &str) -> Option<PathBuf> {
    path.split(['/', '\\']).filter(|name| !name.is_empty()).try_fold(folder.to_owned(), |folder, name| {
        let mut entries = std::fs::read_dir(folder).ok()?.flatten();
        Some(entries.find(|entry| entry.file_name().eq_ignore_ascii_case(name))?.path())
    })
}

impl NpcScript {
    pub fn read(path: &Path) -> std::io::Result<NpcScript> {
        const LARGEST_FILE: u64 = 4 << 20;
        Ok(NpcScript::parse(&text_file::decode_lossy(&read_at_most(path, LARGEST_FILE)?)))
    }

    fn parse(text: &str) -> NpcScript {
        let mut pages: Vec<(String, Page)> = Vec::new();
        let mut section = Section::Words;
        for line in text.lines().filter(|line| !line.starts_with(';')) {
            if let Some(key) = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
                pages.push((key.to_uppercase(), Page::default()));
                section = Section::Words;
            } else if let Some((_, page)) = pages.last_mut() {
                section = page.read_line(line, section);
            }
        }
        // Of two pages with one key, the server takes the first.
        NpcScript(pages.into_iter().rev().collect())
    }

    /// The words for `raw` that apply.
    pub fn services(&self) -> Vec<&'static str> {
        let is_linked = |key: &String| self.0.values().any(|page| page.links.contains(key));
        let offers = |service: &Service| self.0.keys().any(|key| service.is_at(key) && is_linked(key));
        SERVICES.iter().filter(|(_, service)| offers(service)).map(|&(word, _)| word).collect()
    }

    pub fn offers(&self) -> Vec<Offer> {
        let mut offers = Vec::new();
        let mut seen = FxHashSet::from_iter([FIRST_PAGE.to_owned()]);
        let mut open = VecDeque::from([(vec![FIRST_PAGE.to_owned()], 0)]);
        while let Some((keys, paid)) = open.pop_front() {
            let Some(page) = keys.last().and_then(|key| self.with_jumps(key)) else { continue };
            let fare = page.fare.saturating_add(paid);
            if let Some(to) = page.moves.first() {
                if page.moves.iter().all(|other| other == to) {
                    offers.push(Offer { keys, to: to.clone(), fare });
                }
            } else if keys.len() < MOST_KEYS {
                let links = page.links.into_iter().filter(|key| is_sendable_key(key));
                let links = links.filter(|key| seen.insert(key.clone()));
                open.extend(links.map(|key| ([&keys[..], &[key]].concat(), fare)));
            }
        }
        offers
    }

    /// A page together with those that it may jump to. `None` unless all that they do is understood and harmless.
    fn with_jumps(&self, key: &str) -> Option<Page> {
        let mut whole = Page::default();
        for (key, page) in self.pages_from(key) {
            // A page that leads back to itself could take its fare again and again.
            let leads_back = |next: &String| self.pages_from(next).any(|(other, _)| other == key);
            if page.does_more || (page.fare > 0 && page.jumps.iter().any(leads_back)) {
                return None;
            }
            whole.links.extend_from_slice(&page.links);
            whole.moves.extend_from_slice(&page.moves);
            whole.fare = whole.fare.saturating_add(page.fare);
        }
        Some(whole)
    }

    /// A page and all that its jumps lead to, with their keys.
    fn pages_from<'a>(&'a self, key: &'a str) -> impl Iterator<Item = (&'a str, &'a Page)> {
        let jumps = |key: &&str| self.0.get(*key).into_iter().flat_map(|page| page.jumps.iter().map(String::as_str));
        bfs_reach(key, jumps).filter_map(|key| Some((key, self.0.get(key)?)))
    }
}

impl Page {
    /// Returns the section that the next line is in.
    fn read_line(&mut self, line: &str, section: Section) -> Section {
        let upper = line.to_uppercase();
        let words: Vec<&str> = upper.split_whitespace().collect();
        match (&words[..], section) {
            (["#IF", ..], _) => return Section::Conditions,
            (["#SAY" | "#ELSESAY", ..], _) => return Section::Words,
            (["#ACT" | "#ELSEACT", ..], _) => return Section::Actions,
            _ if line.starts_with('#') => self.does_more = true,
            (_, Section::Conditions) => {}
            (_, Section::Words) => self.links.extend(links_in(line)),
            (_, Section::Actions) => self.does_more |= self.read_action(&words).is_none(),
        }
        section
    }

    /// `None` if it is not understood.
    fn read_action(&mut self, words: &[&str]) -> Option<()> {
        match words {
            [] | ["BREAK" | "LOCALMESSAGE", ..] => {}
            ["GOTO", key, ..] => self.jumps.push((*key).to_owned()),
            ["TAKEGOLD", amount, ..] => self.fare = self.fare.saturating_add(amount.parse().ok()?),
            ["MOVE", file, place @ ..] => {
                let (x, y) = if let [x, y, ..] = place { (x.parse().ok()?, y.parse().ok()?) } else { (0, 0) };
                self.moves.push(Destination { file: file.to_lowercase(), tile: (x > 0 && y > 0).then_some((x, y)) });
            }
            _ => return None,
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The fares of the offers of a script whose first page links to `[@go]`.
    fn fares(pages: &str) -> Vec<u64> {
        let script = NpcScript::parse(&format!("[@MAIN]\n<Go/@go>\n[@go]\n#ACT\n{pages}"));
        script.offers().iter().map(|offer| offer.fare).collect()
    }

    #[test]
    fn an_offer_costs_all_that_its_pages_may_take() {
        assert_eq!(fares("MOVE 3\n;TAKEGOLD 9"), [0]);
        assert_eq!(fares("TAKEGOLD 5\nGOTO @on\n[@on]\n#ACT\nMOVE 3 1 1\nTAKEGOLD 7"), [12]);
        assert_eq!(fares("TAKEGOLD 5\n#SAY\n<On/@on>\n[@on]\n#ACT\nMOVE 3 1 1\nTAKEGOLD 7"), [12]);
    }

    #[test]
    fn a_page_whose_cost_or_destination_is_in_doubt_is_no_offer() {
        for pages in [
            "MOVE 3\nTAKEGOLD %A1",
            "MOVE 3\n#INCLUDE [Toll.txt] @Main",
            "MOVE 3\nGOTO @toll\n[@toll]\n#ACT\nTAKEITEM Pearl",
            "MOVE 3\n#ELSEACT\nMOVE 4",
            "MOVE 3\nTAKEGOLD 1\nGOTO @again\n[@again]\n#ACT\nGOTO @go",
        ] {
            assert!(fares(pages).is_empty(), "{pages}");
        }
    }
}
