//! What a name given to `gather` stands for: the blocks to dig, and the items to count.

use bot_packets::games::minecraft::tables::{Block, Kind, State, StateSet, Tables};

use crate::games::minecraft::verbs::tools::{Gear, best_slot};
use crate::games::minecraft::world::Tracker;
use crate::{Failure, Outcome, cause};

struct Crop {
    block: &'static str,
    item: &'static str,
    ripe_age: &'static str,
}

/// Before they are ripe, these give only their seed back.
const CROPS: [Crop; 6] = [
    Crop { block: "wheat", item: "wheat", ripe_age: "7" },
    Crop { block: "carrots", item: "carrot", ripe_age: "7" },
    Crop { block: "potatoes", item: "potato", ripe_age: "7" },
    Crop { block: "beetroots", item: "beetroot", ripe_age: "3" },
    Crop { block: "nether_wart", item: "nether_wart", ripe_age: "3" },
    Crop { block: "cocoa", item: "cocoa_beans", ripe_age: "2" },
];

pub(super) struct Quarry {
    /// The default state of each.
    blocks: Vec<State>,
    items: Vec<String>,
}

fn crop_of(block: Block) -> Option<&'static Crop> {
    CROPS.iter().find(|crop| crop.block == block.name())
}

fn drops_of(block: Block<'_>) -> Vec<&str> {
    crop_of(block).map_or_else(|| block.drops().iter().map(String::as_str).collect(), |crop| vec![crop.item])
}

/// The blocks that drop an item, without those that somebody has evidently put there.
fn sources_of<'a>(item: &str, tables: &'a Tables) -> Vec<Block<'a>> {
    let is_wild = |block: &Block| !block.is_interactive() && block.kind() != Kind::Farmland;
    let blocks = tables.blocks().iter().filter(|block| block.name() == item || is_wild(block));
    blocks.filter(|&block| drops_of(block).contains(&item)).collect()
}

impl Quarry {
    /// A name is that of blocks, in which `*` stands for any text, or else that of an item which blocks drop.
    pub fn named(name: &str, tracker: &Tracker) -> Outcome<Quarry> {
        let tables = &*tracker.tables;
        let named: Vec<Block> = match tables.states_named(&[name]) {
            Ok(states) => tables.blocks().iter().filter(|block| states.contains(block.state())).collect(),
            Err(_) if tables.item_named(name).is_ok() => Vec::new(),
            Err(unknown) => return Err(Failure::script(unknown.to_string())),
        };
        let item = tables.item_named(name).ok().flatten().map(|item| item.name.as_str());
        // `stone` is the block, whatever drops that item. `dirt` is grass too.
        let item = item.filter(|item| named.iter().all(|&block| drops_of(block).contains(item)));
        let mut blocks = item.map_or(named, |item| sources_of(item, tables));
        blocks.retain(|&block| block.hardness().is_some() && !drops_of(block).is_empty());
        if blocks.is_empty() {
            return Err(Failure::new(cause::NO_ITEM, format!("in this version, no `{name}` can be had by digging")));
        } else if tracker.hands.is_creative {
            return Err(Failure::denied("blocks drop nothing in creative mode"));
        }
        let items: Vec<&str> = match item {
            Some(item) => vec![item],
            // With silk touch a block drops itself.
            None => blocks.iter().flat_map(|&block| drops_of(block).into_iter().chain([block.name()])).collect(),
        };
        Ok(Quarry {
            blocks: blocks.iter().map(|block| block.state()).collect(),
            items: items.into_iter().map(String::from).collect(),
        })
    }

    pub fn yields(&self, item: &str) -> bool {
        self.items.iter().any(|wanted| wanted == item)
    }

    /// The states that are worth digging with the tools that the bot carries.
    pub fn harvestable(&self, Tracker { tables, inventory, .. }: &Tracker) -> Outcome<StateSet> {
        let has_tool =
            |block: &Block| Gear::of(best_slot(*block, inventory, false, tables), inventory, tables).harvests(*block);
        let blocks = self.blocks.iter().map(|&state| tables.blocks().get(state));
        let names: Vec<&str> = blocks.filter(has_tool).map(Block::name).collect();
        if names.is_empty() {
            return Err(Failure::new(cause::NO_ITEM, "the bot carries no tool that makes it drop"));
        }
        let is_ripe = |block: Block| crop_of(block).is_none_or(|crop| block.property("age") == Some(crop.ripe_age));
        tables.states_where(&names, is_ripe).map_err(|unknown| Failure::script(unknown.to_string()))
    }
}
