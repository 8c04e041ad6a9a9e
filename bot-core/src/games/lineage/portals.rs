//! The portals between maps, from the server's `dungeon` table, and the way through them.

use std::path::Path;

use pathfinding::prelude::{astar, dijkstra_all};
use rustc_hash::FxHashMap;

use super::data::sql;
use super::read_text;
use super::terrain::Atlas;
use crate::route::steps_between;
use crate::{SetupError, Tile};

/// Going through a portal counts as this many steps. It is high, so that few maps off the way have to be read.
const PORTAL_COST: u32 = 500;

/// A tile of a map.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Place {
    pub map: i64,
    pub tile: Tile,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Portal {
    pub tile: Tile,
    to: Place,
}

/// By the map that they are on.
#[derive(Debug, Default)]
pub(super) struct Portals(FxHashMap<i64, Vec<Portal>>);

impl Portals {
    pub fn read(path: &Path) -> Result<Portals, SetupError> {
        let text = read_text(path).map_err(SetupError::io(format!("cannot read the portals in {}", path.display())))?;
        let mut portals = Portals::default();
        for row in sql::number_rows(&text).map_err(|error| error.in_file(path))? {
            if let [x, y, map, to_x, to_y, to_map] = row.into_iter().take(6).flatten().collect::<Vec<_>>()[..] {
                let portal = Portal { tile: (x, y), to: Place { map: to_map.into(), tile: (to_x, to_y) } };
                portals.0.entry(map.into()).or_default().push(portal);
            }
        }
        if portals.0.is_empty() {
            let advice = "set portal_table to the server's dungeon.sql, or to lines of `x,y,map,to_x,to_y,to_map`";
            return Err(SetupError::Setting(format!("{} lists no portals; {advice}", path.display())));
        }
        Ok(portals)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn on(&self, map: i64) -> &[Portal] {
        self.0.get(&map).map_or(&[], Vec::as_slice)
    }

    /// For each map from which portals lead to this one, the least that they cost.
    fn costs_to(&self, goal: i64) -> FxHashMap<i64, u32> {
        let mut sources: FxHashMap<i64, Vec<(i64, u32)>> = FxHashMap::default();
        for (&map, portals) in &self.0 {
            for portal in portals {
                sources.entry(portal.to.map).or_default().push((map, PORTAL_COST));
            }
        }
        let costs = dijkstra_all(&goal, |map| sources.get(map).into_iter().flatten().copied());
        costs.into_iter().map(|(map, (_, cost))| (map, cost)).chain([(goal, 0)]).collect()
    }
}

impl Atlas {
    /// The portals to go through, in order, so that a walk then leads to within `reach` of the goal. It avoids those
    /// that are `closed`, and maps that cannot be read.
    pub fn portals_between(&self, from: Place, goal: Place, reach: u32, closed: &[Place]) -> Option<Vec<Place>> {
        let least_costs = self.portals.costs_to(goal.map);
        let joins = |from: Place, to: Tile, reach| self.map(from.map).is_ok_and(|map| map.joins(from.tile, to, reach));
        // A stage is the portal that was last entered, and where the bot came out.
        let next_stages = |&(_, at): &(Option<Place>, Place)| {
            let stages = self.portals.on(at.map).iter().filter_map(|portal| {
                let entrance = Place { map: at.map, tile: portal.tile };
                // Only a step onto a portal opens it, so coming out on one is of no use.
                let is_usable =
                    entrance != at && !closed.contains(&entrance) && least_costs.contains_key(&portal.to.map);
                let cost = steps_between(at.tile, portal.tile) + PORTAL_COST;
                (is_usable && joins(at, portal.tile, 0)).then_some(((Some(entrance), portal.to), cost))
            });
            stages.collect::<Vec<_>>()
        };
        let (stages, _) = astar(
            &(None, from),
            next_stages,
            |(_, at)| least_costs.get(&at.map).copied().unwrap_or_default(),
            |&(_, at)| at.map == goal.map && joins(at, goal.tile, reach),
        )?;
        Some(stages.into_iter().filter_map(|(entrance, _)| entrance).collect())
    }
}
