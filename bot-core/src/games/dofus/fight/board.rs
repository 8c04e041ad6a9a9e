//! The rules of moving and casting. Stump checks few of them, so the bot does, as a client would.

use std::collections::{BTreeMap, VecDeque};

use super::fighter::{Fighter, Points};
use super::spells::Spell;
use super::state::{Fight, Phase};
use crate::games::dofus::atlas::Terrain;
use crate::games::dofus::grid::{CELLS, Cell};

/// A fight on its map, from the bot's side.
pub struct Board<'a> {
    pub fight: &'a Fight,
    pub own: &'a Fighter,
    pub here: Cell,
    terrain: Terrain,
    /// By cell, whether another fighter stands there.
    has_other: [bool; CELLS as usize],
}

/// How far each cell is from something, if there is a way.
pub(super) struct Steps([Option<u16>; CELLS as usize]);

impl Steps {
    pub fn to(&self, cell: Cell) -> Option<i64> {
        self.0[cell.index()].map(i64::from)
    }
}

/// A way to a cell within this turn.
#[derive(Clone)]
pub struct Way {
    /// From the cell that the bot stands on.
    pub path: Vec<Cell>,
    /// What the bot has left at its end.
    pub left: Points,
}

/// The cells that the line between two centres crosses, without its ends. Through a corner it goes diagonally.
fn cells_between(from: Cell, to: Cell) -> Vec<Cell> {
    let (mut x, mut y) = from.tile();
    let (to_x, to_y) = to.tile();
    let (dx, dy) = (to_x - x, to_y - y);
    let (mut crossed_x, mut crossed_y) = (0, 0);
    let mut cells = Vec::new();
    while (x, y) != (to_x, to_y) {
        // These compare how far along the line the next border in each direction lies.
        let next_x = (2 * crossed_x + 1) * dy.abs();
        let next_y = (2 * crossed_y + 1) * dx.abs();
        if next_x <= next_y {
            x += dx.signum();
            crossed_x += 1;
        }
        if next_y <= next_x {
            y += dy.signum();
            crossed_y += 1;
        }
        cells.extend(Cell::at((x, y)).filter(|&cell| cell != to));
    }
    cells
}

impl<'a> Board<'a> {
    pub(super) fn new(fight: &'a Fight, terrain: Terrain) -> Option<Board<'a>> {
        let own = fight.own_fighter()?;
        let mut has_other = [false; CELLS as usize];
        for cell in fight.fighters.iter().filter(|it| it.id != own.id).filter_map(Fighter::standing) {
            has_other[cell.index()] = true;
        }
        Some(Board { fight, own, here: own.standing()?, terrain, has_other })
    }

    /// Whether anybody would stand on a cell if the bot stood on `from`.
    fn is_occupied(&self, cell: Cell, from: Cell) -> bool {
        cell == from || self.has_other[cell.index()]
    }

    pub fn is_free(&self, cell: Cell) -> bool {
        self.terrain.is_open_in_fight(cell) && !self.is_occupied(cell, self.here)
    }

    fn tacklers(&self, cell: Cell) -> impl Iterator<Item = &Fighter> {
        self.fight.enemies().filter(move |enemy| enemy.cell.is_some_and(|at| at.distance(cell) == 1))
    }

    /// What is left on leaving a cell. The servers round the loss differently, so this takes the larger.
    fn after_tackle(&self, cell: Cell, points: Points) -> Points {
        let escape = |enemy: &Fighter| (self.own.evade.max(0) as f64 + 2.0) / (2.0 * (enemy.block.max(0) as f64 + 2.0));
        let share: f64 = self.tacklers(cell).map(|enemy| escape(enemy).min(1.0)).product();
        let kept = |points: i64| (points as f64 * share).floor() as i64;
        Points { ap: kept(points.ap), mp: kept(points.mp) }
    }

    /// The cheapest way to each cell that the bot can reach with its points, its own cell included.
    pub fn ways(&self) -> BTreeMap<Cell, Way> {
        let mut ways = BTreeMap::from([(self.here, Way { path: vec![self.here], left: self.own.points })]);
        let mut queue = VecDeque::from([self.here]);
        while let Some(cell) = queue.pop_front() {
            let way = ways[&cell].clone();
            let mut left = self.after_tackle(cell, way.left);
            if left.mp < 1 {
                continue;
            }
            left.mp -= 1;
            for next in cell.neighbours() {
                if self.is_free(next) && ways.get(&next).is_none_or(|known| known.left < left) {
                    ways.insert(next, Way { path: [&way.path[..], &[next]].concat(), left });
                    queue.push_back(next);
                }
            }
        }
        ways
    }

    /// The part of a way to ask for at once. Servers stop a fighter on the first cell beside an enemy.
    pub fn first_leg(&self, way: &Way) -> Vec<Cell> {
        let stop = way.path.iter().skip(1).position(|&cell| self.tacklers(cell).next().is_some());
        way.path[..stop.map_or(way.path.len(), |steps| steps + 2)].to_vec()
    }

    /// Whether a way could lead over a cell. In the placement, allies do not count, since they may still move.
    fn is_passable(&self, cell: Cell) -> bool {
        match self.fight.phase {
            Phase::Placement => self.terrain.is_open_in_fight(cell),
            Phase::Turns | Phase::Over => cell == self.here || self.is_free(cell),
        }
    }

    /// For each cell, the steps around walls and allies from the nearest enemy.
    pub(super) fn steps_from_enemies(&self) -> Steps {
        let mut queue: VecDeque<_> = self.fight.enemies().filter_map(|enemy| Some((enemy.cell?, 0))).collect();
        let mut steps = [None; CELLS as usize];
        for (cell, _) in &queue {
            steps[cell.index()] = Some(0);
        }
        while let Some((cell, count)) = queue.pop_front() {
            for next in cell.neighbours() {
                if steps[next.index()].is_none() && self.is_passable(next) {
                    steps[next.index()] = Some(count + 1);
                    queue.push_back((next, count + 1));
                }
            }
        }
        Steps(steps)
    }

    /// Says why the bot cannot cast a spell on a fighter in this turn, wherever it stands.
    pub fn check_use(&self, spell: &Spell, target: Option<i64>) -> Result<(), &'static str> {
        let rules = &spell.rules;
        let round = self.fight.round;
        let uses = || self.fight.uses.iter().filter(|it| it.spell == spell.id);
        let in_turn = || uses().filter(|it| it.round == round);
        let is_spent = |count: usize, most: i64| most > 0 && count as i64 >= most;
        if self.own.points.ap < rules.ap_cost {
            Err("the bot has too few action points")
        } else if round <= rules.initial_cooldown || uses().any(|it| round - it.round < rules.cooldown) {
            Err("the spell is cooling down")
        } else if is_spent(in_turn().count(), rules.max_per_turn) {
            Err("the spell cannot be cast again in this turn")
        } else if target.is_some() && is_spent(in_turn().filter(|it| it.target == target).count(), rules.max_per_target)
        {
            Err("the spell cannot be cast on that fighter again in this turn")
        } else {
            Ok(())
        }
    }

    /// Says why a spell would not get from one cell to another.
    pub fn check_aim(&self, spell: &Spell, from: Cell, to: Cell) -> Result<(), &'static str> {
        let rules = &spell.rules;
        let bonus = if rules.range_can_be_boosted { self.own.range_bonus } else { 0 };
        let range = rules.range.saturating_add(bonus).max(rules.min_range);
        let ((x, y), (to_x, to_y)) = (from.tile(), to.tile());
        let is_in_line = rules.in_line && (x == to_x || y == to_y);
        let is_diagonal = rules.in_diagonal && (x - to_x).abs() == (y - to_y).abs();
        let hides = |cell| !self.terrain.is_see_through(cell) || self.is_occupied(cell, from);
        if !(rules.min_range..=range).contains(&i64::from(from.distance(to))) {
            Err("the cell is out of the spell's range")
        } else if (rules.in_line || rules.in_diagonal) && !is_in_line && !is_diagonal {
            Err("the cell is not in line")
        } else if !self.terrain.is_open_in_fight(to) {
            Err("nothing can stand on that cell")
        } else if rules.needs_free_cell && self.is_occupied(to, from) {
            Err("the spell needs a free cell")
        } else if rules.needs_taken_cell && !self.is_occupied(to, from) {
            Err("the spell needs a fighter on its cell")
        } else if rules.needs_sight && cells_between(from, to).into_iter().any(hides) {
            Err("the cell is out of sight")
        } else {
            Ok(())
        }
    }
}

#[test]
fn a_line_crosses_each_cell_that_it_touches_but_slips_through_corners() {
    let between = |dx: i32, dy: i32| -> Vec<_> {
        let cells = cells_between(Cell::at((17, -4)).unwrap(), Cell::at((17 + dx, -4 + dy)).unwrap());
        cells.into_iter().map(Cell::tile).map(|(x, y)| (x - 17, y + 4)).collect()
    };
    assert_eq!(between(0, 0), []);
    assert_eq!(between(0, -3), [(0, -1), (0, -2)]);
    assert_eq!(between(2, 2), [(1, 1)]);
    assert_eq!(between(-2, 1), [(-1, 0), (-1, 1)]);
    assert_eq!(between(3, 1), [(1, 0), (2, 1)]);
}
