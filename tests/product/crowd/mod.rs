//! What bots do together: a fixed rate of actions, and meetings.

mod meetings;
mod rates;

use std::num::NonZeroUsize;

use bot_core::metrics::Metrics;
use bot_core::{Peer, Rehearsal, Role, Schedule, Script, Server, Setup, Swarm, Vars};

use crate::rust::{in_time, seconds, setup_for};

/// It counts the questions, in all and by the second of their coming, and answers after `n` tenths of a second. From
/// `stall_from` to `stall_to` it answers nothing.
const MOCK: &str = "return function(client)
  client:on('Ask', function(ask)
    client:count('asked')
    client:count('second_' .. math.floor(client:now()))
    local now, from, to = client:now(), client.vars.stall_from, client.vars.stall_to
    client:sleep(from and now >= from and now < to and to - now or ask.n / 10)
    client:send('Answer', { n = ask.n })
  end)
end";

fn mock() -> Script {
    Script::new("mock.lua", MOCK).unwrap()
}

/// `body` runs once the bot has connected. It can call `ask(n)`.
fn lua(body: &str) -> Role {
    let ask = "local function ask(n, timeout) bot:send('Ask', { n = n or 0 }) bot:expect('Answer', { timeout = timeout }) end";
    Role::lua(Script::new("bot.lua", format!("return function(bot) {ask} bot:connect() {body} end")).unwrap())
}

fn swarm_of(roles: Vec<Role>, schedule: Schedule) -> Swarm {
    Swarm { roles: roles.clone(), ..Swarm::new(setup_for("127.0.0.1:1"), roles[0].clone(), schedule) }
}

fn at_once(bots: u64) -> Schedule {
    Schedule::ramp(bots, seconds(0.0), None).unwrap()
}

/// What the bots and the mock have each counted.
struct Counts {
    bots: Metrics,
    mock: Metrics,
}

impl Counts {
    fn counter(&self, name: &str) -> u64 {
        self.bots.counters.get(name).map_or(0, |&count| count as u64)
    }

    fn asked_in_second(&self, second: u64) -> u64 {
        self.mock.counters.get(&format!("second_{second}")).map_or(0, |&count| count as u64)
    }

    fn asked(&self) -> u64 {
        self.mock.counters.get("asked").map_or(0, |&count| count as u64)
    }
}

/// In virtual time. `vars` are the mock's, in TOML.
fn rehearse(swarm: Swarm, vars: &str) -> Counts {
    let peer = Peer::Server { setup: Box::new(setup_for("127.0.0.1:1")), script: mock(), vars: vars.parse().unwrap() };
    let mut rehearsal = Rehearsal::start(swarm, peer).unwrap();
    let mut bots = Metrics::default();
    while let Some(sample) = rehearsal.advance().unwrap() {
        bots.add(&sample.metrics);
    }
    Counts { bots, mock: rehearsal.server_metrics() }
}

/// In real time, over loopback.
async fn run_on_three_threads(role: Role, bots: u64) -> Counts {
    let mut listening = setup_for("127.0.0.1:1");
    listening.target = "127.0.0.1:0".parse::<std::net::SocketAddr>().unwrap().into();
    let server = Server::start(listening, mock(), Vars::new()).unwrap();
    let setup: Setup = setup_for(&server.address().to_string());
    let swarm = Swarm { threads: NonZeroUsize::new(3), ..Swarm::new(setup, role, at_once(bots)) };
    let bots = in_time(swarm.run()).await.unwrap();
    Counts { bots, mock: server.stop().unwrap() }
}

#[test]
fn mistakes_are_named() {
    for (body, message) in [
        ("bot:at_rate('ask', 0, ask)", "a rate must be above 0"),
        ("bot:at_rate('ask', 0/0, ask)", "a rate must be above 0"),
        ("bot:at_rate(5, ask)", "expected a string, found number, in bot:at_rate("),
        ("bot:at_rate('ask', 5, ask, { duration = -1 })", "a time must be 0 or more"),
        ("bot:at_rate('ask', 5, ask, { seconds = 1 })", "there is no option `seconds`"),
        ("bot:at_rate('ask', bot.id, ask, { duration = 2 })", "`ask` has begun with another rate"),
        ("bot:at_rate('ask', 5, function() return nil + 1 end, { raise = false })", "attempt to perform arithmetic"),
        ("bot:meet('go', { bots = 1.5 })", "`bots` must be a whole number above 0"),
        ("bot:meet('go', { bots = bot.id + 1 })", "other bots wait at `go` with another `bots`"),
        (
            "bot:after(bot.id, function() bot:meet('go') end) if bot.id == 1 then bot:meet('go') end",
            "waiting at `go` already",
        ),
    ] {
        let failures = rehearse(swarm_of(vec![lua(body)], at_once(2)), "").bots.failures;
        assert!(failures.get("script").is_some_and(|it| it.messages[0].contains(message)), "{body}: {failures:?}");
    }
}
