//! One fighter, and how each version describes it.

use crate::games::dofus::data::{Data, Named};
use crate::games::dofus::grid::Cell;
use crate::games::dofus::packets::fight::{Combatant, Figures, Listed};
use crate::games::dofus::vitals;

// 2.68's numbers for the characteristics.
const ACTION_POINTS: i64 = 1;
const RANGE: i64 = 19;
const MOVEMENT_POINTS: i64 = 23;
const TACKLE_EVADE: i64 = 78;
const TACKLE_BLOCK: i64 = 79;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Points {
    pub mp: i64,
    pub ap: i64,
}

#[derive(Debug, Default)]
pub struct Fighter {
    pub id: i64,
    pub name: String,
    /// Its kind, if it is a monster.
    pub monster: Option<i64>,
    pub team: i64,
    pub is_alive: bool,
    /// It has said in the placement that the fight may start.
    pub is_ready: bool,
    /// `None` while the server hides it.
    pub cell: Option<Cell>,
    pub life: i64,
    pub max_life: i64,
    pub points: Points,
    /// What it starts a turn with. Only 2.10 tells, and only 2.10 refills the points without a message.
    pub full_points: Option<Points>,
    pub block: i64,
    pub evade: i64,
    pub range_bonus: i64,
    /// The last round in which it had a turn.
    pub round: i64,
}

impl Fighter {
    pub fn describe(&mut self, packet: Combatant, data: &Data) {
        self.monster = packet.monster();
        self.name = match self.monster {
            Some(kind) => data.name(Named::Monster, kind),
            None => packet.name().unwrap_or_default().into(),
        };
        let spawn = packet.spawn();
        self.team = packet.team().or(spawn.map(|spawn| spawn.team())).unwrap_or_default();
        self.is_alive = packet.alive().or(spawn.map(|spawn| spawn.alive())).unwrap_or_default();
        self.cell = Cell::new(packet.disposition().cell());

        let figures = packet.figures();
        self.update(figures);
        let listed_life = figures.listed().and_then(|listed| vitals::life_among(&listed.characteristics()));
        let listed_life = listed_life.map(|(life, max_life)| (life as i64, max_life as i64));
        if let Some((life, max_life)) = listed_life.or(figures.life().zip(figures.max_life())) {
            self.life = life;
            self.max_life = max_life;
        }
    }

    /// Takes the figures apart from life, which is counted from the blows.
    pub fn update(&mut self, figures: Figures) {
        if let Some(listed) = figures.listed() {
            self.update_from_list(listed);
            return;
        }
        self.points = Points { ap: figures.ap().unwrap_or_default(), mp: figures.mp().unwrap_or_default() };
        self.full_points = figures.max_ap().zip(figures.max_mp()).map(|(ap, mp)| Points { ap, mp });
        self.block = figures.block().unwrap_or_default();
        self.evade = figures.evade().unwrap_or_default();
    }

    /// A list of 2.68 may hold only the figures that have changed.
    fn update_from_list(&mut self, listed: Listed) {
        let list = listed.characteristics();
        for (id, figure) in [
            (ACTION_POINTS, &mut self.points.ap),
            (MOVEMENT_POINTS, &mut self.points.mp),
            (RANGE, &mut self.range_bonus),
            (TACKLE_EVADE, &mut self.evade),
            (TACKLE_BLOCK, &mut self.block),
        ] {
            if let Some(total) = vitals::total(&list, id) {
                *figure = total as i64;
            }
        }
    }

    /// The cell that it takes up. The dead take none.
    pub fn standing(&self) -> Option<Cell> {
        self.cell.filter(|_| self.is_alive)
    }

    pub fn change_life(&mut self, delta: i64) {
        self.life = self.life.saturating_add(delta).min(self.max_life).max(0);
    }

    pub fn die(&mut self) {
        self.is_alive = false;
        self.life = 0;
    }
}
