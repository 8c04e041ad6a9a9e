//! The scripts of this folder as Rust behaviours. `run` starts this with the words that it gives sockbot, and it prints
//! how often the bots have counted `done`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use bot_core::games::dofus::SpellChoice;
use bot_core::store::Table;
use bot_core::{
    Behaviour, Bot, EventKind, HttpRequest, Outcome, Peer, Rate, Rehearsal, Role, Schedule, Script, Setup, Swarm,
    Target, Tracking, Vars, fields, load_protocol,
};
use clap::{Parser, ValueEnum};
use futures::StreamExt;
use serde_json::json;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const TENTH: Duration = Duration::from_millis(100);

type Error = Box<dyn std::error::Error>;

#[derive(Clone, PartialEq, ValueEnum)]
enum Command {
    Run,
    Test,
}

#[derive(Parser)]
struct Words {
    command: Command,
    script: String,
    #[arg(short)]
    protocol: String,
    #[arg(short, default_value = "127.0.0.1:1")]
    target: String,
    #[arg(short = 'n')]
    bots: u64,
    #[arg(short)]
    duration: Option<humantime::Duration>,
    #[arg(long)]
    set: Vec<String>,
    #[arg(long)]
    game: Vec<String>,
}

fn size(bot: &Bot) -> Outcome<i64> {
    Ok(bot.var("size")?.unwrap_or_default())
}

/// Keeps the bots out of step with each other.
async fn stagger(bot: &Bot, period: Duration) {
    bot.sleep(period.mul_f64(bot.random(fastrand::Rng::f64))).await;
}

async fn echo(bot: Bot) -> Outcome {
    bot.connect().await?;
    let data = "ab".repeat(size(&bot)? as usize / 2);
    stagger(&bot, TENTH).await;
    let request = async || {
        let answer = bot.request_named("Echo", fields! { data: data.as_str() }).await?;
        assert_eq!(answer.fields()["data"], data);
        bot.count("done", 1);
        Ok(())
    };
    bot.every(TENTH, request).await
}

async fn http(bot: Bot) -> Outcome {
    let path = format!("/{}", size(&bot)?);
    stagger(&bot, 2 * TENTH).await;
    loop {
        let answer = bot.http(HttpRequest::new("POST", &path).json(&json!({"name": bot.name()}))).await?;
        assert_eq!(answer.json().unwrap_or_default()[0]["id"], 0);
        bot.count("done", 1);
        bot.sleep(2 * TENTH).await;
    }
}

async fn store(bot: Bot) -> Outcome {
    let row = |id: i64, count: i64| {
        let mut row = Table::default();
        row.set("id", id);
        row.set("name", format!("row {id}"));
        row.set("count", count);
        row
    };
    let rows = size(&bot)?;
    bot.store(|store| (1..=rows).for_each(|id| store.set(id, row(id, 0))))?;
    for count in 1.. {
        let id = bot.random(|random| random.i64(1..=rows));
        bot.store(|store| store.set(id, row(id, count)))?;
        bot.count("done", 1);
        bot.sleep(TENTH).await;
    }
    Ok(())
}

async fn tell(bot: Bot) -> Outcome {
    let partner = format!("bot{}", if bot.id() % 2 == 1 { bot.id() + 1 } else { bot.id() - 1 });
    let numbers: Vec<i64> = (1..=size(&bot)?).collect();
    let listen = bot.events(EventKind::Message).for_each(async |_| bot.count("done", 1));
    let speak = async {
        stagger(&bot, Duration::from_secs(1)).await;
        loop {
            bot.tell(Some(&partner), json!(numbers))?;
            bot.sleep(Duration::from_secs(1)).await;
        }
    };
    tokio::select! {
        () = listen => Ok(()),
        failed = speak => failed,
    }
}

async fn meet(bot: Bot) -> Outcome {
    loop {
        bot.meet("round").await?;
        bot.count("done", 1);
        bot.sleep(TENTH).await;
    }
}

async fn rate(bot: Bot) -> Outcome {
    let act = async || {
        bot.count("done", 1);
        Ok(())
    };
    bot.at_rate(Rate::new("act", 10_000.0), act).await
}

async fn fight(bot: Bot) -> Outcome {
    bot.join().await?;
    let last = size(&bot)?;
    let out_of_range = (1..last).map(|id| json!({"id": id, "ap": 3, "min_range": 40, "range": 50}));
    let spells = out_of_range.chain([json!({"id": last, "ap": 3, "range": 6})]);
    let spells: Vec<_> = spells.map(|rules| SpellChoice::try_from(rules).expect("the rules are valid")).collect();
    bot.tactic(spells).keep_away(4).await?;
    loop {
        if bot.fight().await?.is_some() && bot.await_turn().await? {
            bot.play_turn().await?;
            bot.count("done", 1);
        } else {
            bot.sleep(TENTH).await;
        }
    }
}

async fn travel(bot: Bot) -> Outcome {
    bot.join().await?;
    let count = bot.packets_named("CurrentMapMessage")?.for_each(async |_| bot.count("done", 1));
    let journeys = async {
        loop {
            bot.travel(61).await?;
            bot.travel(1).await?;
        }
    };
    tokio::select! {
        () = count => Ok(()),
        failed = journeys => failed,
    }
}

async fn gather(bot: Bot) -> Outcome {
    bot.join().await?;
    let chests = bot.find_blocks("chest").await?;
    for _ in 0..3 {
        bot.gather("*_log", 2).await?;
        bot.deposit(&chests[0], Some("*_log".into()), None).await?;
        bot.count("done", 2);
    }
    Ok(())
}

fn role(script: &str) -> Result<Role, Error> {
    Ok(match script {
        "echo.lua" => Role::rust(echo.with_tracking(Tracking::Nothing)),
        "http.lua" => Role::rust(http.with_tracking(Tracking::Nothing)),
        "store.lua" => Role::rust(store.with_tracking(Tracking::Nothing)),
        "tell.lua" => Role::rust(tell.with_tracking(Tracking::Nothing)),
        "meet.lua" => Role::rust(meet.with_tracking(Tracking::Nothing)),
        "rate.lua" => Role::rust(rate.with_tracking(Tracking::Nothing)),
        "fight.lua" => Role::rust(fight),
        "travel.lua" => Role::rust(travel.with_tracking(Tracking::Terrain)),
        "gather.lua" => Role::rust(gather),
        other => return Err(format!("{other} has no counterpart in Rust").into()),
    })
}

/// As on sockbot's command line, a value that is not TOML is text.
fn vars(settings: &[String]) -> Vars {
    let pairs = settings.iter().filter_map(|setting| setting.split_once('='));
    pairs.map(|(name, value)| (name.into(), value.parse().unwrap_or_else(|_| value.into()))).collect()
}

fn practice_server(words: &Words, setup: Setup) -> Result<Peer, Error> {
    let game = setup.dialect.protocol.manifest.name.clone().unwrap_or_default();
    let script = Script::read(&Path::new(&game).with_extension("lua"))?;
    Ok(Peer::Server { setup: Box::new(setup), script, vars: vars(&words.set) })
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Error> {
    if std::env::args().any(|word| word == "--bench") {
        println!("bench/features/run starts this one, with the servers that it needs");
        return Ok(());
    }
    let words = Words::parse();
    let dialect = load_protocol(&words.protocol)?;
    let setup = || Setup::new(dialect.clone(), Target::parse(&words.target, None)?, &vars(&words.game));
    let role = Role { vars: vars(&words.set), ..role(&words.script)? };
    let schedule = Schedule::ramp(words.bots, Duration::ZERO, words.duration.map(Into::into))?;
    let mut own = setup()?;
    let metrics = if words.command == Command::Run {
        own.stores = Some(PathBuf::from("sockbot-stores"));
        Swarm::new(own, role, schedule).run().await?
    } else {
        let mut rehearsal = Rehearsal::start(Swarm::new(own, role, schedule), practice_server(&words, setup()?)?)?;
        let mut total = bot_core::metrics::Metrics::default();
        while let Some(sample) = rehearsal.advance()? {
            total.add(&sample.metrics);
        }
        total
    };
    if metrics.bots.failed > 0 {
        return Err(format!("bots have failed: {:?}", metrics.failures).into());
    }
    println!("{}", metrics.counters["done"]);
    Ok(())
}
