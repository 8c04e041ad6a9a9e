//! The fights on the map that can still be joined.

use crate::games::dofus::packets::fight::{Challenge, Team};

/// More players than a map's fights have room for.
const MAX_PLAYERS: usize = 512;

/// A player in such a fight.
struct Player {
    fight: i64,
    leader: i64,
    id: i64,
    name: String,
}

#[derive(Default)]
pub struct Challenges {
    fights: Vec<i64>,
    players: Vec<Player>,
}

impl Challenges {
    pub(super) fn replace<'a>(&mut self, fights: impl Iterator<Item = Challenge<'a>>) {
        *self = Challenges::default();
        for fight in fights {
            self.show(fight);
        }
    }

    pub(super) fn show(&mut self, fight: Challenge) {
        self.remove(fight.id());
        if self.fights.len() < MAX_PLAYERS {
            self.fights.push(fight.id());
        }
        for team in fight.teams() {
            self.change_team(fight.id(), team);
        }
    }

    /// Giny tells of a fight's teams before the fight can be joined, so those of a fight not yet shown are left out.
    pub(super) fn change_team(&mut self, fight: i64, team: Team) {
        if !self.fights.contains(&fight) {
            return;
        }
        let leader = team.leader();
        self.players.retain(|player| (player.fight, player.leader) != (fight, leader));
        let named = team.members().filter_map(|member| Some((member.id(), member.name()?)));
        self.players.extend(named.map(|(id, name)| Player { fight, leader, id, name: name.into() }));
        self.players.truncate(MAX_PLAYERS);
    }

    pub fn remove(&mut self, fight: i64) {
        self.fights.retain(|&known| known != fight);
        self.players.retain(|player| player.fight != fight);
    }

    /// The fight, and the leader of the team, of the player with such an id and name.
    pub fn find(&self, is_wanted: impl Fn(i64, &str) -> bool) -> Option<(i64, i64)> {
        let player = self.players.iter().rfind(|player| is_wanted(player.id, &player.name))?;
        Some((player.fight, player.leader))
    }
}
