//! Which behaviour and which thread each bot gets.
//!
//! The roles of a whole run form one sequence, in which every stretch has the mix that the weights ask for. Each shard
//! takes one stretch of it. So every shard has that mix, and together they run exactly what one process would.

use std::ops::Range;

use super::{Shard, Swarm};

/// A bot's part in its shard.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Seat {
    pub role: usize,
    /// Counts through the shard's bots role by role, so that taking threads in turn spreads every role over them all.
    pub number: u64,
}

/// The places in the sequence that a shard takes, of a run with so many bots.
fn stretch(bots: u64, shard: Shard) -> Range<u64> {
    let start_of = |earlier_shards: u64| earlier_shards * (bots / shard.of) + earlier_shards.min(bots % shard.of);
    start_of(shard.index - 1)..start_of(shard.index)
}

/// How many of the first `places` go to each role.
fn shares(weights: impl Iterator<Item = u64> + Clone, mut places: u64) -> impl Iterator<Item = u64> {
    let mut weight_left: u64 = weights.clone().sum();
    weights.map(move |weight| {
        let taken = (u128::from(places) * u128::from(weight)).div_ceil(weight_left.max(1).into()) as u64;
        places -= taken;
        weight_left -= weight;
        taken
    })
}

fn seat(weights: impl Iterator<Item = u64> + Clone, bots: u64, shard: Shard, id: u64) -> Seat {
    let stretch = stretch(bots, shard);
    let place = stretch.start + (id - 1) / shard.of;
    let up_to = |places| shares(weights.clone(), places);
    let around_shard = up_to(stretch.start).zip(up_to(stretch.end));
    let around_bot = up_to(place).zip(up_to(place + 1));
    let mut earlier_roles = 0;
    for (role, ((before_shard, after_shard), (before_bot, after_bot))) in around_shard.zip(around_bot).enumerate() {
        if after_bot > before_bot {
            return Seat { role, number: earlier_roles + before_bot - before_shard };
        }
        earlier_roles += after_shard - before_shard;
    }
    unreachable!("the last role with a weight takes every bot that reaches it")
}

impl Swarm {
    fn weights(&self) -> impl Iterator<Item = u64> + Clone {
        self.roles.iter().map(|role| u64::from(role.weight))
    }

    pub(super) fn seat_of(&self, id: u64) -> Seat {
        seat(self.weights(), self.schedule.bots(), self.shard, id)
    }

    pub(super) fn role_of(&self, id: u64) -> usize {
        self.seat_of(id).role
    }

    /// [`Swarm::role_of`], for those who do not hold the swarm.
    pub(super) fn dealer(&self) -> impl Fn(u64) -> usize + Send + Sync + use<> {
        let weights: Vec<_> = self.weights().collect();
        let bots = self.schedule.bots();
        let shard = self.shard;
        move |id| seat(weights.iter().copied(), bots, shard, id).role
    }

    /// How many bots each role has in that shard.
    pub(super) fn bots_by_role(&self, shard: Shard) -> impl Iterator<Item = u64> {
        let stretch = stretch(self.schedule.bots(), shard);
        let up_to = |places| shares(self.weights(), places);
        up_to(stretch.start).zip(up_to(stretch.end)).map(|(before, after)| after - before)
    }

    /// Whether some role has bots in the run, but none in this shard.
    pub(super) fn lacks_a_role(&self) -> bool {
        self.bots_by_role(self.shard).zip(self.bots_by_role(Shard::WHOLE)).any(|(own, all)| own == 0 && all > 0)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn seats(weights: &[u64], bots: u64, shard: Shard) -> Vec<Seat> {
        let ids = (shard.index..=bots).step_by(shard.of as usize);
        ids.map(|id| seat(weights.iter().copied(), bots, shard, id)).collect()
    }

    fn count_of_role(seats: &[Seat], role: usize) -> usize {
        seats.iter().filter(|seat| seat.role == role).count()
    }

    #[test]
    fn two_roles_on_two_shards_and_two_threads_are_mixed_everywhere() {
        for index in [1, 2] {
            let mut seats = seats(&[1, 1], 8, Shard { index, of: 2 });
            seats.retain(|seat| seat.number % 2 == 0);
            assert_eq!([0, 1].map(|role| count_of_role(&seats, role)), [1, 1]);
        }
    }

    proptest! {
        #[test]
        fn shards_have_the_mix_of_the_whole(
            weights in prop::collection::vec(0..6u64, 1..4),
            bots in 1..200u64,
            of in 1..9u64,
        ) {
            let total: u64 = weights.iter().sum();
            prop_assume!(total > 0);
            let mut together = Vec::new();
            for index in 1..=of {
                let seats = seats(&weights, bots, Shard { index, of });
                for (role, &weight) in weights.iter().enumerate() {
                    let fair = seats.len() as f64 * weight as f64 / total as f64;
                    prop_assert!((count_of_role(&seats, role) as f64 - fair).abs() <= 2.0);
                }
                let mut numbers: Vec<_> = seats.iter().map(|seat| seat.number).collect();
                numbers.sort_unstable();
                prop_assert_eq!(numbers, (0..seats.len() as u64).collect::<Vec<_>>());
                together.extend(seats);
            }
            let whole = seats(&weights, bots, Shard::WHOLE);
            for role in 0..weights.len() {
                prop_assert_eq!(count_of_role(&together, role), count_of_role(&whole, role));
            }
        }
    }
}
