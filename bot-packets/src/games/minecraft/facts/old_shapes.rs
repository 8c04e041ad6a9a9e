//! The collision boxes that differed before 1.13. minecraft-data's files for those releases have one shape for each
//! data value, whatever the neighbours, and give 1.8 the shapes of 1.12.

use std::collections::BTreeMap;

use super::{V1_9, V1_10};

/// Each is its least and then its greatest x, y and z.
pub(super) type Boxes = Vec<[f64; 6]>;

pub(super) const CUBE: [f64; 6] = [0.0, 0.0, 0.0, 1.0, 1.0, 1.0];
const SIDES: [&str; 4] = ["north", "east", "south", "west"];

/// `None` for a block that had the shape which it has in 1.13.
pub(super) fn of(name: &str, values: &BTreeMap<&str, &str>, number: i64) -> Option<Boxes> {
    let facing = values.get("facing").copied().unwrap_or_default();
    let joined = SIDES.map(|side| values.get(side) == Some(&"true"));
    let is_pane = name.ends_with("_pane") || name == "iron_bars";
    let sixteenths = match name {
        "farmland" if number < V1_10 => return Some(vec![CUBE]),
        "lily_pad" if number < V1_9 => vec![[0.0, 0.0, 0.0, 16.0, 0.25, 16.0]],
        "ladder" if number < V1_9 => vec![against(SIDES[(SIDES.iter().position(|it| *it == facing)? + 2) % 4])],
        "cobblestone_wall" | "mossy_cobblestone_wall" if number < V1_9 => vec![wall(joined)],
        _ if is_pane && number < V1_9 && joined == [false; 4] => {
            vec![[0.0, 0.0, 7.0, 16.0, 16.0, 9.0], [7.0, 0.0, 0.0, 9.0, 16.0, 16.0]]
        }
        "cauldron" => basin(5.0),
        "hopper" => basin(10.0),
        _ if name.ends_with("_bed") => vec![[0.0, 0.0, 0.0, 16.0, 9.0, 16.0]],
        _ if name.ends_with("anvil") && matches!(facing, "north" | "south") => vec![[2.0, 0.0, 0.0, 14.0, 16.0, 16.0]],
        _ if name.ends_with("anvil") => vec![[0.0, 0.0, 2.0, 16.0, 16.0, 14.0]],
        _ => return None,
    };
    Some(sixteenths.into_iter().map(|corners| corners.map(|number| number / 16.0)).collect())
}

/// A sheet two sixteenths thick along one side.
fn against(side: &str) -> [f64; 6] {
    match side {
        "north" => [0.0, 0.0, 0.0, 16.0, 16.0, 2.0],
        "south" => [0.0, 0.0, 14.0, 16.0, 16.0, 16.0],
        "west" => [0.0, 0.0, 0.0, 2.0, 16.0, 16.0],
        _ => [14.0, 0.0, 0.0, 16.0, 16.0, 16.0],
    }
}

fn basin(floor: f64) -> Boxes {
    [[0.0, 0.0, 0.0, 16.0, floor, 16.0]].into_iter().chain(SIDES.map(against)).collect()
}

/// One box around the post and all of its arms. A straight wall has no post, and is thinner.
fn wall(joined: [bool; 4]) -> [f64; 6] {
    let is_straight = joined == [true, false, true, false] || joined == [false, true, false, true];
    let [north, east, south, west] = joined.map(|is_joined| match (is_joined, is_straight) {
        (true, _) => 0.0,
        (false, true) => 5.0,
        (false, false) => 4.0,
    });
    [west, 0.0, north, 16.0 - east, 24.0, 16.0 - south]
}
