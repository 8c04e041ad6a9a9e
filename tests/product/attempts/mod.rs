//! Every attempt is accounted for, and a server that has died is noticed.

mod dead_server;
mod echo;
mod property;

use std::time::Duration;

use bot_core::metrics::Metrics;
use bot_core::{Accounts, Peer, Rehearsal, Role, Schedule, Script, Setup, Swarm, Target, Vars};

use crate::support::program::Workspace;

/// A protocol of one question and its answer, in `game/`.
fn asking_game() -> Workspace {
    let workspace = Workspace::new();
    workspace.write("game/protocol.toml", "[framing]\nid = 'u8'\nlength = 'u8'");
    workspace.write(
        "game/packets.wire",
        "client packet Ask = 1 { n: u32 }\nserver packet Answer = 2 { n: u32 }\nserver packet News = 3 {}",
    );
    workspace
}

/// The start of a server script for Minecraft 1.8: it lets the bot in, and defines `name` and `tell(text)`.
const LET_IN: &str = r#"
    local name = client:expect("login_start").username
    client:send("success", { uuid = "00000000-0000-0000-0000-000000000001", username = name })
    client:send("login", {}, { loose = true })
    client:send("position", {}, { loose = true })
    local function tell(text) client:send("chat", { message = '"' .. text .. '"', position = 0 }) end
"#;

/// Runs the bodies of a bot's and a server's function against each other, on the virtual clock.
fn rehearse(protocol: &str, bots: u64, seconds: f64, bot: &str, server: &str) -> Metrics {
    let dialect = bot_core::load_protocol(protocol).unwrap();
    let new_setup = || {
        let mut setup = Setup::new(dialect.clone(), Target::parse("127.0.0.1:1", None).unwrap(), &Vars::new()).unwrap();
        setup.seed = 1;
        setup.accounts = Accounts::Pattern { username: "bot{id}".into(), password: Some("practice".into()) };
        setup
    };
    let role = Role::lua(Script::new("bot.lua", format!("return function(bot) {bot} end")).unwrap());
    let script = Script::new("server.lua", format!("local all = {{}} return function(client) {server} end")).unwrap();
    let schedule = Schedule::ramp(bots, Duration::ZERO, Some(Duration::from_secs_f64(seconds))).unwrap();
    let peer = Peer::Server { setup: Box::new(new_setup()), script, vars: Vars::new() };
    let mut rehearsal = Rehearsal::start(Swarm::new(new_setup(), role, schedule), peer).unwrap();
    let mut total = Metrics::default();
    while let Some(sample) = rehearsal.advance().unwrap() {
        total.add(&sample.metrics);
    }
    assert_eq!(rehearsal.server_metrics().failures, Default::default());
    total
}

/// The causes for which bots failed, with spaces between.
fn causes(metrics: &Metrics) -> String {
    metrics.failures.keys().cloned().collect::<Vec<_>>().join(" ")
}
