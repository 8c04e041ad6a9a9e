//! Every target, on its seeds and on damaged copies of them. Each run makes the same inputs.

use fastrand::Rng;

use super::{TARGETS, Target};

const SEEDS: usize = 200;
const DAMAGED: usize = 2000;

fn damage(random: &mut Rng, input: &mut Vec<u8>) {
    let at = random.usize(..=input.len());
    let span = at..input.len().min(at + random.usize(1..9));
    let byte = [0, 1, 2, 0x7f, 0x80, 0xff, random.u8(..)][random.usize(..7)];
    match random.u8(..8) {
        0 => input.truncate(at),
        1 => drop(input.drain(span)),
        2 => drop(input.splice(at..at, input[span].to_vec())),
        3 => input[span].fill(byte),
        _ => input.get_mut(at).into_iter().for_each(|it| *it = byte),
    }
}

fn is_taken(target: Target, input: &[u8]) -> bool {
    let outcome = std::panic::catch_unwind(|| (target.check)(input));
    outcome.unwrap_or_else(|_| panic!("{} fails on {}", target.name, hex::encode(input))).is_some()
}

#[test]
fn every_target_takes_its_seeds_and_holds_on_damaged_ones() {
    for &target in TARGETS {
        let (mut seeds, mut random) = ((target.seeds)(), Rng::with_seed(1));
        random.shuffle(&mut seeds);
        seeds.truncate(SEEDS);
        for seed in &seeds {
            assert!(is_taken(target, seed), "{} refuses the seed {}", target.name, hex::encode(seed));
        }
        let damaged = seeds.iter().cycle().take(DAMAGED).filter(|&seed| {
            let mut input = seed.clone();
            (0..random.u8(1..5)).for_each(|_| damage(&mut random, &mut input));
            is_taken(target, &input)
        });
        assert!(damaged.count() > 0, "{} refuses every damaged seed", target.name);
    }
}
