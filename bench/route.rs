//! How long planning a walk takes. Run with `cargo bench --bench route`.

use bot_core::{Direction, Goal, NextStep, Position, Tile, TileRoute};
use criterion::{Criterion, criterion_group, criterion_main};

const SIZE: i32 = 700;
const FROM: Tile = (250, 300);
const TO: Tile = (450, 380);

/// Trees on a tenth of the tiles, and 1,500 walls of up to 40 tiles.
fn obstacles(seed: u64) -> impl Fn(Tile) -> bool {
    let mut random = fastrand::Rng::with_seed(seed);
    let index = |(x, y): Tile| ((0..SIZE).contains(&x) && (0..SIZE).contains(&y)).then(|| (x * SIZE + y) as usize);
    let mut is_open: Vec<bool> = (0..SIZE * SIZE).map(|_| random.u8(..10) > 0).collect();
    for _ in 0..1500 {
        let (x, y, is_level) = (random.i32(0..SIZE), random.i32(0..SIZE), random.bool());
        let wall = (0..random.i32(5..=40)).map(|along| if is_level { (x + along, y) } else { (x, y + along) });
        wall.filter_map(index).for_each(|tile| is_open[tile] = false);
    }
    [FROM, TO].into_iter().filter_map(index).for_each(|tile| is_open[tile] = true);
    move |tile| index(tile).is_some_and(|tile| is_open[tile])
}

fn planning(criterion: &mut Criterion) {
    let plan = |is_open: &dyn Fn(Tile) -> bool| {
        TileRoute::new(FROM, Goal::To(Position::at(TO.0, TO.1))).next(FROM, is_open).is_ok()
    };
    for seed in 1..=3 {
        let is_open = obstacles(seed);
        let name = format!("200 steps on map {seed}");
        criterion.bench_function(&name, |bencher| bencher.iter(|| assert!(plan(&is_open))));
    }
    let is_open = obstacles(1);
    criterion.bench_function("one slice of a long search", |bencher| {
        let can_step = |(x, y): Tile, direction: Direction| {
            x != 300 && is_open((x + direction.offset().0, y + direction.offset().1))
        };
        let slice = || TileRoute::new(FROM, Goal::To(Position::at(TO.0, TO.1))).advance(FROM, can_step, |_| false);
        bencher.iter(|| assert_eq!(slice(), Ok(NextStep::Searching)));
    });
    for (name, radius) in [("a goal in a closed room", 5), ("a goal in a closed town", 60)] {
        let is_open = |(x, y): Tile| (x - TO.0).abs().max((y - TO.1).abs()) != radius && is_open((x, y));
        criterion.bench_function(name, |bencher| bencher.iter(|| assert!(!plan(&is_open))));
    }
}

criterion_group!(benches, planning);
criterion_main!(benches);
