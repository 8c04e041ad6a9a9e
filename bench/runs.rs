//! Whole runs of the program, each at a usual size and at ten times that: `cargo bench --bench runs [-- PART]`.
//!
//! Costs are the process's CPU time, user and kernel, so they hold though client and server share the machine.

#[allow(dead_code)]
#[path = "../tests/product/support/program.rs"]
mod program;

use std::io::{BufRead, BufReader, Read};
use std::net::TcpListener;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use program::{Workspace, script};
use serde_json::Value as Json;
use wait4::Wait4;

const MINECRAFT: &str = "-p minecraft@1.21.1";
const GAMES: [&str; 4] = ["minecraft", "dofus", "mir2", "lineage"];
type Part = (&'static str, fn(&Workspace));
const PARTS: [Part; 7] = [
    ("start-up", start_up),
    ("games", games),
    ("swarms", swarms),
    ("views", views),
    ("proxy", proxy),
    ("decode", decode),
    ("merge", merge),
];

/// Each bot sends `--set rate` packets a second, from a moment of its own.
const SENDER: &str = "return function(bot)
  bot:join()
  bot:sleep(math.random() / bot.vars.rate)
  bot:every(1 / bot.vars.rate, function() bot:send('position', { x = 8.5, y = 64, z = 8.5, onGround = true }) end)
end";

struct Cost {
    cpu: Duration,
    peak_mb: f64,
}

impl Cost {
    /// Waits for the process, which must succeed.
    fn of(child: Child) -> Cost {
        let used = child.wait4().unwrap();
        assert!(used.status.success(), "sockbot ended with {}", used.status);
        Cost { cpu: used.rusage.utime + used.rusage.stime, peak_mb: used.rusage.maxrss as f64 / 1e6 }
    }

    fn show(&self, row: &str, count: u64, unit: &str) {
        let each = self.cpu.as_secs_f64() * 1e6 / count as f64;
        println!("{row:<44}{each:>10.2} µs a {unit:<7}{count:>10} in all{:>8.0} MB", self.peak_mb);
    }
}

fn cost(workspace: &Workspace, words: &str) -> Cost {
    Cost::of(workspace.command(words).stdout(Stdio::null()).spawn().unwrap())
}

/// Runs bots, and returns the cost with the packets that they sent and received.
fn swarm(workspace: &Workspace, words: &str) -> (Cost, u64) {
    (cost(workspace, &format!("run {words} --threads 1 --quiet --summary s.json")), packets(workspace))
}

fn packets(workspace: &Workspace) -> u64 {
    let traffic = workspace.json("s.json")["traffic"].take();
    let counts = ["sent", "received"].iter().flat_map(|way| traffic[way].as_object().unwrap().values());
    counts.map(|count: &Json| count["packets"].as_u64().unwrap()).sum()
}

/// Starts `serve` or `proxy` for a time, so that it ends by itself and its cost can be read.
fn listen_for(workspace: &Workspace, words: &str, seconds: u32) -> (Child, String) {
    let mut command = workspace.command(&format!("{words} --listen 0 --duration {seconds}s --quiet"));
    let mut listener = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut log = BufReader::new(listener.stderr.as_mut().unwrap()).lines().map(Result::unwrap);
    let line = log.find(|line| line.contains("listening on ")).unwrap();
    (listener, line.rsplit(' ').next().unwrap().into())
}

fn unlimited(protocol: &str) -> &str {
    if protocol.starts_with("minecraft") { "" } else { "--game stock_limits=false" }
}

/// From starting 1,000 bots to their first connection, for the slowest version of each game.
fn start_up(workspace: &Workspace) {
    workspace.write("join.lua", "return function(bot) bot:join() end");
    let first_connect = |protocol: &str| {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (address, began) = (listener.local_addr().unwrap(), Instant::now());
        let _bots =
            workspace.start(&format!("run join.lua -p {protocol} -t {address} -n 1000 {}", unlimited(protocol)));
        listener.accept().map(|_| began.elapsed()).unwrap()
    };
    for game in GAMES {
        let versions = bot_packets::schema::builtins().iter().map(|it| it.name()).filter(|it| it.starts_with(game));
        let medians = versions.filter(|name| name != "minecraft").map(|name| {
            let mut times: [_; 5] = std::array::from_fn(|_| first_connect(&name));
            times.sort();
            (times[2], name)
        });
        let (time, name) = medians.max().unwrap();
        println!("{:<44}{:>10.2} ms", format!("first connect, {name}"), time.as_secs_f64() * 1e3);
    }
}

/// Bots wander, without chat, on each practice server.
fn games(workspace: &Workspace) {
    for (game, bots) in GAMES.into_iter().flat_map(|game| [(game, 100), (game, 1000)]) {
        let (server, address) = listen_for(workspace, &format!("serve -p {game}"), 8);
        let wander = format!("'{}' --set chat_every=0 {}", script("wander.lua"), unlimited(game));
        let (cost, packets) = swarm(workspace, &format!("{wander} -p {game} -t {address} -n {bots} -d 6s"));
        cost.show(&format!("{bots} bots wander, {game}"), packets, "packet");
        Cost::of(server).show("  their practice server", packets, "packet");
    }
}

/// Ever more bots at one pace, and then a few that send as much as the most did. Logins are included.
fn swarms(workspace: &Workspace) {
    for (bots, rate) in [(100, 2), (1500, 2), (15_000, 2), (100, 300)] {
        let (_server, address) = workspace.serve(MINECRAFT);
        let run = format!("sender.lua {MINECRAFT} -t {address} -n {bots} --set rate={rate} -d 10s");
        let (cost, packets) = swarm(workspace, &run);
        cost.show(&format!("{bots} bots each send {rate} packets a second"), packets, "packet");
    }
}

fn views(workspace: &Workspace) {
    for bots in [100, 1000] {
        let (_server, address) = workspace.serve(MINECRAFT);
        let run = format!("sender.lua {MINECRAFT} -t {address} -n {bots} --set rate=20 -d 4s");
        for flags in ["", "--prometheus 0", "--report r.html", "--record r.jsonl"] {
            let (cost, packets) = swarm(workspace, &format!("{run} {flags}"));
            cost.show(&format!("{bots} bots {flags}"), packets, "packet");
        }
        let cost = on_a_terminal(workspace, &format!("run {run} --threads 1 --summary s.json"));
        cost.show(&format!("{bots} bots, with the dashboard"), packets(workspace), "packet");
    }
}

/// Through util-linux's `script`, whose own small cost is included.
fn on_a_terminal(workspace: &Workspace, words: &str) -> Cost {
    let line = format!("stty rows 40 cols 120; '{}' {words}", env!("CARGO_BIN_EXE_sockbot"));
    let mut command = std::process::Command::new("script");
    command.args(["-qec", &line, "/dev/null"]).current_dir(workspace.path("")).env("TERM", "xterm");
    let (mut child, mut screen) = (command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap(), Vec::new());
    child.stdout.take().unwrap().read_to_end(&mut screen).unwrap();
    assert!(screen.windows(8).any(|it| it == b"\x1b[?1049h"), "the dashboard did not open");
    Cost::of(child)
}

fn proxy(workspace: &Workspace) {
    workspace.write("edit.lua", "return function(conn) conn:on_client('position', function(p) p.y = 65 end) end");
    for (bots, flags) in [100, 1000].into_iter().flat_map(|bots| [(bots, ""), (bots, "--script edit.lua")]) {
        let (_server, address) = workspace.serve(MINECRAFT);
        let (proxy, address) = listen_for(workspace, &format!("proxy {MINECRAFT} -t {address} {flags}"), 5);
        let run = format!("sender.lua {MINECRAFT} -t {address} -n {bots} --set rate=20 -d 4s");
        let packets = swarm(workspace, &run).1;
        Cost::of(proxy).show(&format!("proxy for {bots} bots {flags}"), packets, "packet");
    }
}

/// A real session of each game, repeated as many connections.
fn decode(workspace: &Workspace) {
    let captures = [
        ("minecraft@1.21.4", "minecraft/1.21.4-session"),
        ("dofus@2.10", "dofus/every-message"),
        ("mir2", "mir2/player-one"),
        ("lineage@3.50c", "lineage/350c-gbk-crowd"),
    ];
    for ((protocol, capture), frames) in captures.into_iter().flat_map(|it| [(it, 20_000), (it, 200_000)]) {
        let path = format!("{}/tests/captures/{capture}.jsonl", env!("CARGO_MANIFEST_DIR"));
        let lines: Vec<Json> =
            std::fs::read_to_string(path).unwrap().lines().map(|line| line.parse().unwrap()).collect();
        let repeated = (0..).flat_map(|conn| lines.iter().map(move |line| (conn, line))).take(frames as usize);
        let line = |(conn, it): (u32, &Json)| format!(r#"{{"conn":{conn},"dir":{},"wire":{}}}"#, it["dir"], it["wire"]);
        let mut file = std::io::BufWriter::new(std::fs::File::create(workspace.path("wire.jsonl")).unwrap());
        repeated.map(line).for_each(|line| std::io::Write::write_all(&mut file, (line + "\n").as_bytes()).unwrap());
        drop(file);

        let mut decode = workspace.command(&format!("decode -p {protocol} --json wire.jsonl"));
        decode.stdout(std::fs::File::create(workspace.path("packets.jsonl")).unwrap());
        Cost::of(decode.spawn().unwrap()).show(&format!("decode --json, {protocol}"), frames, "frame");
        cost(workspace, &format!("decode -p {protocol} wire.jsonl")).show("  as text", frames, "frame");
        cost(workspace, &format!("encode -p {protocol} packets.jsonl")).show("  encode", frames, "frame");
    }
}

/// Shards of a ten-minute run, made from one short run by repeating its seconds.
fn merge(workspace: &Workspace) {
    let (_server, address) = workspace.serve(MINECRAFT);
    swarm(workspace, &format!("sender.lua {MINECRAFT} -t {address} -n 1000 --set rate=1 -d 2s"));
    let mut summary = workspace.json("s.json");
    let point = summary["timeline"]["points"].as_object().unwrap().values().next().unwrap().clone();
    summary["timeline"]["points"] = (0..600).map(|second| (second.to_string(), point.clone())).collect();
    for shards in [10, 100] {
        let write = |index: u64| {
            summary["run"]["shard"] = serde_json::json!({"index": index, "of": shards});
            workspace.write(&format!("{index}.json"), &summary.to_string());
            format!("{index}.json ")
        };
        let files: String = (1..=shards).map(write).collect();
        cost(workspace, &format!("merge {files} --report r.html")).show("merge with a report", shards, "shard");
    }
}

fn main() {
    let wanted: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let workspace = Workspace::new();
    workspace.write("sender.lua", SENDER);
    for (name, run) in PARTS.iter().filter(|part| wanted.is_empty() || wanted.iter().any(|it| it == part.0)) {
        println!("\n{name}");
        run(&workspace);
    }
}
