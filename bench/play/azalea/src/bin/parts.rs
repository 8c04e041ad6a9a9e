//! The jobs of parts.lua and ticks.lua, by azalea's own functions with no client around them. Argument: PORT.

use std::f64::consts::TAU;
use std::sync::Arc;
use std::time::{Duration, Instant};

use azalea::block::BlockStates;
use azalea::entity::Jumping;
use azalea::pathfinder::goals::XZGoal;
use azalea::pathfinder::mining::MiningCache;
use azalea::pathfinder::simulation::{SimulatedPlayerBundle, SimulationSet};
use azalea::pathfinder::{CalculatePathCtx, PathfinderOpts, calculate_path};
use azalea::prelude::*;
use azalea::registry::builtin::BlockKind;
use azalea::{BlockPos, NoState, WalkDirection};

const WALKERS: u32 = 50;
const TICKS: u32 = 300;

#[tokio::main]
async fn main() -> AppExit {
    let port = std::env::args().nth(1).expect("a port");
    ClientBuilder::new().set_handler(handle).start(Account::offline("bot"), format!("127.0.0.1:{port}")).await
}

async fn handle(bot: Client, event: Event, _: NoState) -> anyhow::Result<()> {
    if let Event::Spawn = event {
        tokio::time::sleep(Duration::from_secs(5)).await;
        find_ways(&bot);
        find_blocks(&bot);
        tick(&bot);
        std::process::exit(0);
    }
    Ok(())
}

fn time(name: &str, count: u32, work: impl Fn(u32)) {
    (1..=count).for_each(&work);
    let began = Instant::now();
    (1..=count).for_each(&work);
    println!("part {name}: {:.1}", began.elapsed().as_secs_f64() * 1e6 / f64::from(count));
}

fn find_ways(bot: &Client) {
    let home = BlockPos::from(bot.position());
    for radius in [32.0, 96.0] {
        time(&format!("a way of {radius} blocks"), 24, |index| {
            let offset = |share: f64| 8 * (radius * share / 8.0 + 0.5).floor() as i32;
            let angle = TAU * f64::from(index * 13 % 24) / 24.0;
            let found = calculate_path(CalculatePathCtx {
                entity: bot.entity,
                start: home,
                goal: Arc::new(XZGoal { x: home.x + offset(angle.cos()), z: home.z + offset(angle.sin()) }),
                world_lock: bot.world(),
                goto_id_atomic: Arc::default(),
                mining_cache: MiningCache::new(None),
                custom_state: Default::default(),
                opts: PathfinderOpts::new().allow_mining(false),
            });
            assert!(!found.expect("a way").is_partial);
        });
    }
}

fn find_blocks(bot: &Client) {
    let found = |kind, count| bot.world().read().find_blocks(bot.position(), &BlockStates::from(kind)).take(count).count();
    for count in [1, 100, 4000] {
        time(&format!("{count} diamond ores"), 20, |_| assert_eq!(found(BlockKind::DiamondOre, count), count));
    }
    time("a block that is nowhere", 20, |_| assert_eq!(found(BlockKind::Chest, 1), 0));
}

fn tick(bot: &Client) {
    let home = bot.position();
    let mut simulation = SimulationSet::new(bot.world().read().chunks.clone());
    let mut player = SimulatedPlayerBundle::new(home);
    player.physics_state.move_direction = WalkDirection::Forward;
    let walkers: Vec<_> = (0..WALKERS).map(|_| simulation.spawn(player.clone())).collect();
    for &walker in &walkers {
        simulation.app.world_mut().entity_mut(walker).insert(Jumping(true));
    }
    let began = Instant::now();
    (0..TICKS).for_each(|_| simulation.tick());
    assert!(simulation.position(walkers[0]).z > home.z + 20.0, "the player has not walked");
    println!("part a tick: {:.1}", began.elapsed().as_secs_f64() * 1e6 / f64::from(TICKS * WALKERS));
}
