//! The NPCs that teleport: what they offer is in the server's `NpcActions` files, and where in `spawnlist_npc`.

use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;

use quick_xml::XmlVersion;
use quick_xml::events::{BytesStart, Event};
use rustc_hash::FxHashMap;

use super::{Data, Tables};
use crate::SetupError;
use crate::games::lineage::portals::{Passage, Place, Teleporter, portal};
use crate::games::lineage::{TALKING_REACH, read_text};

/// The ways back to the valley in which characters start are in the server's code, and in none of its files.
const TO_THE_VALLEY: [(i64, &str); 3] =
    [(50016, "0"), (50055, "teleport hidden-valley"), (50065, "teleport valley-in")];
const VALLEY: Place = Place { map: 2005, tile: (32682, 32874) };
const VALLEY_LEVELS: RangeInclusive<i64> = 1..=12;
/// A tile is left for the NPC to move.
const TELEPORTER_REACH: u32 = TALKING_REACH - 1;
/// The bot cannot tell whether it meets these, and such offers belong to quests.
const CONDITIONS: [&str; 2] = ["QuestId", "Class"];

type Attributes = FxHashMap<String, String>;

struct Offer {
    action: Box<str>,
    to: Place,
    fare: u64,
    levels: RangeInclusive<i64>,
}

/// By the NPC's number.
#[derive(Default)]
struct Offers(FxHashMap<i64, Vec<Offer>>);

pub(in super::super) fn read_teleporters(
    folder: &Path,
    tables: Tables,
    data: &Data,
) -> Result<Vec<Passage>, SetupError> {
    let mut offers = Offers::default();
    // The operator's own files come first, as on the server.
    let own = folder.join("users");
    if own.exists() {
        offers.read_folder(&own)?;
    }
    offers.read_folder(folder)?;
    for (npc, action) in TO_THE_VALLEY {
        offers.add(npc, Offer { action: action.into(), to: VALLEY, fare: 0, levels: VALLEY_LEVELS });
    }
    let mut passages = Vec::new();
    tables.read("spawnlist_npc", |row| {
        let id = row.key("npc_templateid")?;
        let Some(offers) = offers.0.get(&id).filter(|_| row.text("count") != "0") else { return Ok(()) };
        let Some(npc) = data.npcs.all.iter().find(|npc| npc.id == id) else { return Ok(()) };
        let from = Place { map: row.key("mapid")?, tile: (row.key("locx")? as i32, row.key("locy")? as i32) };
        for offer in offers {
            let teleporter = Teleporter {
                name: npc.name.clone(),
                gfx: npc.gfx,
                sent_name: npc.reference.clone(),
                action: offer.action.clone(),
                levels: offer.levels.clone(),
            };
            let how = Some(Arc::new(teleporter));
            passages.push(Passage { reach: TELEPORTER_REACH, fare: offer.fare, how, ..portal(from, offer.to) });
        }
        Ok(())
    })?;
    Ok(passages)
}

impl Offers {
    fn read_folder(&mut self, folder: &Path) -> Result<(), SetupError> {
        let entries = folder.read_dir().map_err(SetupError::io(format!("cannot open {}", folder.display())))?;
        let mut paths: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
        paths.retain(|path| path.extension().is_some_and(|it| it.eq_ignore_ascii_case("xml")));
        paths.sort();
        for path in paths {
            let text = read_text(&path).map_err(SetupError::io(format!("cannot read {}", path.display())))?;
            let mut reader = quick_xml::Reader::from_str(&text);
            self.read_actions(&mut reader).map_err(|problem| {
                let read = text.bytes().take(reader.buffer_position() as usize);
                let line = read.filter(|&byte| byte == b'\n').count() + 1;
                SetupError::Setting(format!("{}:{line}: {problem}", path.display()))
            })?;
        }
        Ok(())
    }

    /// Takes the actions that teleport and do nothing else, since another step may take items or change a quest.
    fn read_actions(&mut self, reader: &mut quick_xml::Reader<&[u8]>) -> Result<(), String> {
        let mut depth = 0_usize;
        // Those of the action that is being read, with those of its steps.
        let mut attributes = Attributes::default();
        let mut steps = Vec::new();
        loop {
            let event = reader.read_event().map_err(|error| error.to_string())?;
            if let Event::Start(element) | Event::Empty(element) = &event {
                depth += 1;
                if depth > 1 {
                    read_attributes(element, &mut attributes)?;
                    steps.push(element.name().into_inner().to_owned());
                }
            }
            match event {
                Event::End(_) | Event::Empty(_) => depth = depth.saturating_sub(1),
                Event::Eof if depth > 0 => return Err("the file ends in the middle of an element".into()),
                Event::Eof => return Ok(()),
                _ => continue,
            }
            if depth == 1 {
                if steps == ["Action", "Teleport"] || steps == ["Teleport"] {
                    self.add_action(&attributes)?;
                }
                attributes.clear();
                steps.clear();
            }
        }
    }

    fn add_action(&mut self, attributes: &Attributes) -> Result<(), String> {
        let text = |name: &str| attributes.get(name).map(String::as_str).filter(|text| !text.is_empty());
        let parse = |name: &str, text: &str| text.trim().parse().map_err(|_| format!("`{name}` is not a whole number"));
        let number = |name: &str| text(name).map(|text| parse(name, text)).transpose();
        let (Some(action), Some(npcs)) = (text("Name"), text("NpcId")) else { return Ok(()) };
        let (Some(x), Some(y), Some(map)) = (number("X")?, number("Y")?, number("Map")?) else { return Ok(()) };
        if CONDITIONS.into_iter().any(|name| text(name).is_some()) {
            return Ok(());
        }
        let lowest: i32 = number("Level")?.or(number("LevelMin")?).unwrap_or(0);
        let highest = number("Level")?.or(number("LevelMax")?).unwrap_or(i32::MAX);
        let fare = number("Price")?.unwrap_or(0).try_into().unwrap_or(0);
        let to = Place { map: map.into(), tile: (x, y) };
        for npc in npcs.split(',').filter(|npc| !npc.trim().is_empty()) {
            let offer = Offer { action: action.into(), to, fare, levels: lowest.into()..=highest.into() };
            self.add(parse("NpcId", npc)?.into(), offer);
        }
        Ok(())
    }

    /// Of two offers that answer one request, the server takes the first.
    fn add(&mut self, npc: i64, offer: Offer) {
        let offers = self.0.entry(npc).or_default();
        let shares_a_level =
            |other: &Offer| other.levels.start() <= offer.levels.end() && offer.levels.start() <= other.levels.end();
        if !offers.iter().any(|other| other.action == offer.action && shares_a_level(other)) {
            offers.push(offer);
        }
    }
}

fn read_attributes(element: &BytesStart, into: &mut Attributes) -> Result<(), String> {
    for attribute in element.attributes() {
        let attribute = attribute.map_err(|error| error.to_string())?;
        let value = attribute.normalized_value(XmlVersion::Implicit1_0).map_err(|error| error.to_string())?;
        into.insert(attribute.key.into_inner().into(), value.into());
    }
    Ok(())
}
