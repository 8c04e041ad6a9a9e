//! The maps of the user's game client: its archives, and the tables that say where each map lies.

use std::path::{Path, PathBuf};

use super::{Atlas, Exit, Map, Place, Side, Terrain};
use crate::SetupError;
use crate::games::dofus::data::files::{Archive, MapFile};
use crate::games::dofus::data::{damaged, each_row, read_file, whole};
use crate::games::dofus::grid::Cell;

/// The icon that marks a zaap on the client's map of the world.
const ZAAP_ICON: i64 = 410;

/// Reads an archive and those that it links to.
pub(super) fn read_archives(atlas: &mut Atlas, first: &Path, key: &str) -> Result<(), SetupError> {
    let mut seen: Vec<PathBuf> = Vec::new();
    let mut faults = Vec::new();
    let mut next = Some(first.to_owned());
    while let Some(path) = next.take().filter(|path| !seen.contains(path)) {
        let file = read_file(&path)?;
        let archive = Archive::read(&file).map_err(|error| damaged(&path, &error))?;
        for (name, entry) in archive.entries.iter().filter(|(name, _)| name.ends_with(".dlm")) {
            match MapFile::read(entry, key.as_bytes()) {
                Ok(map) => {
                    atlas.maps.entry(map.id).or_insert_with(|| chart(&map));
                }
                Err(error) => faults.push(damaged(&path.join(name), &error)),
            }
        }
        next = archive.link.and_then(|link| Some(path.with_file_name(Path::new(&link).file_name()?)));
        if let Some(missing) = next.take_if(|next| !next.exists()) {
            tracing::warn!("{} links to {}, which is missing", path.display(), missing.display());
        }
        seen.push(path);
    }
    // A server's own edited maps may be faulty, and the rest are still of use.
    let count = faults.len();
    match faults.into_iter().next() {
        Some(fault) if atlas.maps.is_empty() => return Err(fault),
        Some(fault) => tracing::warn!("{count} of the client's maps are left out. The first: {fault}"),
        None => {}
    }
    Ok(())
}

fn chart(file: &MapFile) -> Map {
    let mut exits = Vec::new();
    for (side, neighbour) in Side::ALL.into_iter().zip(file.neighbours) {
        let cells = Cell::all().zip(&file.cells).filter(|&(cell, facts)| side.is_exit(cell, facts.exits));
        let cells: Vec<Cell> = cells.map(|(cell, _)| cell).collect();
        if !cells.is_empty() {
            exits.push(Exit::new(neighbour, neighbour, Some(side), cells));
        }
    }
    let elements = file.elements.iter().filter_map(|&(id, cell)| Some((id, Cell::new(cell)?))).collect();
    Map { terrain: Terrain::of(&file.cells, elements), exits, ..Map::default() }
}

pub(super) fn read_tables(atlas: &mut Atlas, folder: &Path) -> Result<(), SetupError> {
    each_row(folder, "MapPositions", |id, row| {
        if let Some(coordinates) = whole(&row["posX"]).zip(whole(&row["posY"])) {
            let place = Place { coordinates, world: whole(&row["worldMap"]), is_outdoor: row["outdoor"] == true };
            atlas.maps.entry(id).or_default().place = Some(place);
        }
    })?;
    // Later clients list the exits that lead elsewhere than to the neighbour that is asked for.
    each_row(folder, "MapScrollActions", |id, row| {
        for exit in atlas.maps.get_mut(&id).into_iter().flat_map(|map| &mut map.exits) {
            let arrival = exit.side.and_then(|side| whole(&row[format!("{}MapId", side.word())]));
            exit.to = arrival.filter(|&map| map > 0).unwrap_or(exit.to);
        }
    })?;
    each_row(folder, "Hints", |_, row| {
        if row["gfx"] == ZAAP_ICON {
            atlas.zaaps.extend(whole(&row["mapId"]));
        }
    })
}
