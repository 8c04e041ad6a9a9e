//! The tables `npc` and `shop`.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Data, Tables};
use crate::SetupError;
use crate::world::{Kind, Raw};

#[derive(Debug)]
pub(in super::super) struct NpcFacts {
    pub id: i64,
    pub name: Box<str>,
    pub kind: Kind,
    pub level: i64,
    pub max_health: i64,
    pub is_aggressive: bool,
    pub sells: bool,
    pub buys: bool,
    pub stores: bool,
    /// The name that the server sends.
    pub(super) reference: Box<str>,
    pub(super) gfx: i64,
}

impl NpcFacts {
    /// What scripts see of it.
    pub fn raw(&self) -> Raw {
        if self.kind == Kind::Monster {
            return vec![("max_health", self.max_health.into()), ("aggressive", self.is_aggressive.into())];
        }
        let services = [("sells", self.sells), ("buys", self.buys), ("stores", self.stores)];
        services.into_iter().filter(|&(_, is_offered)| is_offered).map(|(field, _)| (field, true.into())).collect()
    }
}

#[derive(Debug, Default)]
pub(super) struct Npcs {
    pub all: Vec<NpcFacts>,
    /// Indices into `all`.
    by_gfx: FxHashMap<i64, Vec<usize>>,
}

impl Npcs {
    pub fn read(tables: Tables) -> Result<Npcs, SetupError> {
        let mut sellers = FxHashSet::default();
        let mut buyers = FxHashSet::default();
        tables.read("shop", |row| {
            let npc = row.key("npc_id")?;
            for (price, shops) in [("selling_price", &mut sellers), ("purchasing_price", &mut buyers)] {
                if row.number(price)? >= 0 {
                    shops.insert(npc);
                }
            }
            Ok(())
        })?;
        let mut npcs = Npcs::default();
        tables.read("npc", |row| {
            let id = row.key("npcid")?;
            let gfx = row.number("gfxid")?;
            npcs.by_gfx.entry(gfx).or_default().push(npcs.all.len());
            npcs.all.push(NpcFacts {
                id,
                name: row.text("name").into(),
                kind: kind(row.text("impl")),
                level: row.number("lvl")?,
                max_health: row.number("hp")?,
                is_aggressive: row.number("agro")? != 0,
                sells: sellers.contains(&id),
                buys: buyers.contains(&id),
                stores: row.text("impl") == "L1Dwarf",
                reference: row.text("nameid").into(),
                gfx,
            });
            Ok(())
        })?;
        Ok(npcs)
    }
}

/// From the server's class for it.
fn kind(class: &str) -> Kind {
    match class {
        "L1Monster" => Kind::Monster,
        "L1Crown" | "L1Doll" | "L1Door" | "L1Effect" | "L1FieldObject" | "L1Fish" | "L1Furniture" | "L1Tower" => {
            Kind::Other
        }
        _ => Kind::Npc,
    }
}

impl Data {
    /// Packets do not carry an NPC's number. Of those that look alike and have one name, this is the nearest in level,
    /// and then one with a shop.
    pub fn npc(&self, sent_name: &str, gfx: i64, level: i64) -> Option<&NpcFacts> {
        let alike = self.npcs.by_gfx.get(&gfx)?.iter().map(|&index| &self.npcs.all[index]);
        let named = alike.filter(|it| *it.reference == *sent_name.trim());
        named.min_by_key(|it| (it.level.abs_diff(level), !(it.sells || it.buys || it.stores)))
    }
}
