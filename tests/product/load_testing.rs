//! Scenarios, verdicts, results and shards, as programs.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::time::{Duration, SystemTime};

use serde_json::json;

use crate::scripting::{MANIFEST, PACKETS};
use crate::support::program::{Workspace, script};

const STAY: &str = "return function(bot) bot:join() bot:sleep(999) end";

/// Runs without a server: the protocol has no session, and the script does not connect.
fn offline(body: &str, flags: &str) -> (Workspace, crate::support::program::Finished) {
    let workspace = Workspace::new();
    workspace.write("a.lua", &format!("return function(bot) {body} end"));
    let finished = workspace.run(&format!("run a.lua -p minecraft@1.8 -t 127.0.0.1:1 --summary s.json {flags}"));
    (workspace, finished)
}

#[cfg(unix)]
#[test]
fn ctrl_c_still_writes_every_result() {
    let workspace = Workspace::new();
    let (_server, address) = workspace.serve("");
    let mut run = workspace.start(&format!(
        "run '{}' -p minecraft -t {address} -n 5 -d 100s --summary s.json --report r.html --junit j.xml",
        script("wander.lua")
    ));
    run.line_with("5 online");
    assert!(run.interrupt().expect(130).stdout.contains("5 joined"));
    let summary = workspace.json("s.json");
    assert_eq!((&summary["passed"], &summary["bots"]["failed"]), (&false.into(), &0.into()));
    assert!(["r.html", "j.xml"].iter().all(|name| workspace.read(name).contains("interrupted before its end")));
}

#[test]
fn a_scenario_runs_weighted_scripts_through_its_stages() {
    let workspace = Workspace::new();
    let (_server, address) = workspace.serve("");
    workspace.write(
        "plan/role.lua",
        "return function(bot) bot:join() bot:count(bot.vars.role .. bot.account.team) bot:sleep(99) end",
    );
    workspace
        .write("plan/accounts.csv", &(1..=10).fold("username,team".into(), |csv, id| format!("{csv}\nuser{id},red")));
    workspace.write(
        "plan/run.toml",
        r#"protocol = "minecraft"
        target = "overridden:1"
        accounts = "accounts.csv"
        stages = [{ bots = 8, over = "0.2s" }, { bots = 8, over = 2 }, { bots = 2, over = "0.2s" }, { rate = 4, over = "0.5s" }]
        thresholds = ["bots.online_peak == 8"]
        behaviours = [{ script = "role.lua", weight = 4, vars = { role = "a_" } }, { script = "role.lua", vars = { role = "b_" } }]"#,
    );
    workspace.run(&format!("run plan/run.toml -t {address} --summary s.json")).expect(0);
    let summary = workspace.json("s.json");
    assert_eq!(summary["bots"], json!({"started": 10, "joined": 10, "online_peak": 8, "failed": 0}));
    assert_eq!((&summary["counters"], &summary["format"]), (&json!({"a_red": 8, "b_red": 2}), &json!(1)));
    for timing in ["connect", "login.accepted", "login.configured", "login.placed", "join"] {
        assert_eq!(summary["timings"][timing]["count"], 10, "{timing}");
    }
}

#[test]
fn a_scenarios_mistakes_are_named_before_anything_runs() {
    let workspace = Workspace::new();
    workspace.write("a.lua", STAY).write("few.csv", "username\nann");
    let run = |more: &str| {
        let head = "protocol = 'minecraft@1.8'\ntarget = '127.0.0.1:1'\nbehaviours = [{ script = 'a.lua' }]";
        workspace.write("s.toml", &format!("\u{feff}{head}\r\n{more}")).run("run s.toml")
    };
    run("treshold = []").expect_error(2, "s.toml:4: there is no key `treshold`; did you mean `thresholds`?");
    run("stages = [{ bots = 1, ovr = '1s' }]").expect_error(2, "did you mean `over`?");
    run("thresholds = ['join.p99 < 5']").expect_error(2, "in the threshold `join.p99 < 5`");
    run("duration = '5 parsecs'").expect_error(2, "s.toml:4: `5 parsecs` is not a time");
    run("bots = 2\naccounts = 'few.csv'").expect_error(2, "has 1 accounts, but the run starts 2 bots");
    run("accounts = { password_env = 'UNSET' }").expect_error(2, "UNSET is not set");
    run("game = { view_distanc = 2 }").expect_error(2, "did you mean `view_distance`?");
    run("bots = 2\nramp = '9s'\nduration = '1s'").expect_error(2, "would end before its last bot starts");
    workspace
        .run("run a.lua -p minecraft -t 127.0.0.1:1 --summary no/such/s.json")
        .expect_error(2, "cannot write no/such/s.json");
}

#[test]
fn a_verdict_never_passes_falsely() {
    let fails = |body, flags, problem: &str| {
        let (workspace, finished) = offline(body, flags);
        assert!(finished.expect(1).stdout.contains(problem), "{problem}");
        assert_eq!(workspace.json("s.json")["passed"], false);
    };
    fails("bot:count('n', 3)", "--threshold 'counters.n > 3'", "the threshold `counters.n > 3` is broken: 3");
    fails("", "--threshold 'join.p99 < 1s'", "`join.p99 < 1s` is broken: no samples");
    fails("bot:check('sane', bot.id ~= 2)", "-n 3", "the check `sane` failed 1 of 3 times");
    fails("bot:check('sane', bot.id ~= 2)", "-n 3 --threshold 'checks.sane.passed > 1'", "the check `sane` failed");
    fails("assert(bot.id > 2)", "-n 100 --threshold 'bots.failed <= 1%'", "is broken: 2.00%");
    fails("bot:sleep(9)", "--once -d 0.1s", "1 bot failed: unfinished");
    offline("assert(bot.id > 1)", "-n 100 --threshold 'bots.failed <= 1%'").1.expect(0);
    offline("bot:every(1, print)", "--once").1.expect(0);
}

#[test]
fn a_bot_that_is_still_joining_after_the_end_has_failed() {
    let (workspace, silent) = (Workspace::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let run = format!("run a.lua -p minecraft@1.8 -t {} -d 0.1s", silent.local_addr().unwrap());
    workspace.write("a.lua", STAY).run(&run).expect_error(1, "still joining 5 s after the end of the run");
}

#[test]
fn percentiles_match_a_known_delay_and_show_a_stall() {
    let mut scene =
        crate::scripting::connected("while true do bot:time('trip', function() bot:expect('Tick') end) end");
    for trip in 0..200 {
        scene.wait(if trip == 100 { 2.0 } else { 0.05 }).send("Tick", json!({}));
    }
    let trip = &scene.simulation.metrics().timings["trip"];
    assert_eq!([50.0, 99.0, 100.0].map(|percent| trip.percentile(percent).unwrap().round()), [50.0, 50.0, 2001.0]);
}

#[test]
fn shards_merge_to_the_bots_and_accounts_of_one_run() {
    let workspace = Workspace::new();
    let (_server, address) = workspace.serve("");
    workspace.write("a.lua", "return function(bot) bot:join() bot:count(bot.name) bot:sleep(99) end");
    let start = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs() + 2;
    let run = format!(
        "run a.lua -p minecraft -t {address} -n 10 -d 4s --start-at {start} --threshold 'bots.online_peak >= 10'"
    );
    let whole = workspace.start(&format!("{run} --username 'whole{{id}}' --summary whole.json"));
    let shard = |rank: u32| {
        let mut command = workspace.command(&format!("{run} --summary '{{shard}}.json'"));
        command.env("SLURM_PROCID", rank.to_string()).env("SLURM_NTASKS", "4");
        crate::support::program::Running::of(command)
    };
    [0, 1, 2, 3].map(shard).into_iter().chain([whole]).for_each(|running| drop(running.finish().expect(0)));

    workspace.run("merge 1.json 2.json 3.json 4.json --summary all.json --report all.html").expect(0);
    let (all, whole) = (workspace.json("all.json"), workspace.json("whole.json"));
    assert_eq!((&all["bots"], &all["thresholds"]), (&whole["bots"], &whole["thresholds"]));
    assert_eq!(all["counters"].to_string(), whole["counters"].to_string().replace("whole", "bot"));
    let maxima = ["1", "2", "3", "4"]
        .map(|shard| workspace.json(&format!("{shard}.json"))["timings"]["join"]["max_ms"].as_f64().unwrap());
    assert_eq!(
        (&all["timings"]["join"]["count"], all["timings"]["join"]["max_ms"].as_f64()),
        (&json!(10), maxima.into_iter().reduce(f64::max))
    );

    workspace.run("merge 1.json 2.json 3.json 4.json --threshold 'bots.joined > 10'").expect(1);
    workspace.run("merge 1.json 2.json 4.json").expect_error(2, "shard 3/4 is missing");
    workspace.run("merge 1.json 2.json 2.json 4.json").expect_error(2, "shard 2/4 is given twice");
    workspace.run("merge a.lua").expect_error(2, "a.lua is not a summary");
    workspace.run(&format!("{} --shard 4/4 --summary 4.json", run.replace("4s", "0.1s"))).expect(0);
    workspace.run("merge 1.json 2.json 3.json 4.json").expect_error(2, "they differ in their load");
}

#[test]
fn the_knee_is_the_last_level_that_a_capped_server_holds() {
    let workspace = Workspace::new();
    let (_server, address) = workspace.serve("--set max_players=23");
    workspace
        .write("a.lua", STAY)
        .run(&format!("run a.lua -p minecraft -t {address} -n 99 --knee 10 --hold 2s --summary s.json"))
        .expect(0);
    assert_eq!(
        workspace.json("s.json")["knee"],
        json!({"held": 20, "broke_at": 30, "reasons": ["7 of 30 bots failed"]})
    );
}

#[test]
fn a_server_killed_in_mid_run_is_in_the_report_and_live_metrics_are_served() {
    let workspace = Workspace::new();
    let (server, address) = workspace.serve("");
    let flags = "-n 5 -d 100s --report r.html --junit j.xml --prometheus 0";
    let mut run = workspace.write("a.lua", STAY).start(&format!("run a.lua -p minecraft -t {address} {flags}"));
    let metrics = run.line_with("http://").split('/').nth(2).unwrap().to_owned();
    run.line_with("5 online");
    let (mut scrape, mut page) = (TcpStream::connect(metrics).unwrap(), String::new());
    scrape
        .write_all(b"GET /metrics HTTP/1.1\r\nHost: x\r\n\r\n")
        .and(scrape.read_to_string(&mut page).map(drop))
        .unwrap();
    assert!(
        page.contains("\nsockbot_bots_online 5\n") && page.contains("_bucket{name=\"join\",le=\"+Inf\"} 5\n"),
        "{page}"
    );

    drop(server);
    run.finish().expect_error(1, "the server closed the connection");
    for name in ["r.html", "j.xml"] {
        assert!(workspace.read(name).contains("the server dropped every bot"), "{name}");
    }
}

#[test]
fn the_progress_line_shows_the_timing_under_threshold() {
    let record = "while true do bot:record('buy', 0.25) bot:record('sell', 1) bot:sleep(0.1) end";
    let workspace = Workspace::new();
    workspace.write("a.lua", &format!("return function(bot) {record} end"));
    let mut run = workspace.start("run a.lua -p minecraft@1.8 -t 127.0.0.1:1 -n 2 -d 100s --threshold 'buy.p90 < 1s'");
    let line = run.line_with("; buy p90 250 ms, ");
    assert!(!line.contains("sell"), "{line}");
}

#[test]
fn names_from_scripts_stay_text_in_every_result() {
    let (workspace, finished) = offline("bot:check('<script>\"\\27', false)", "--report r.html --junit j.xml");
    for text in [finished.expect(1).stdout.replace("<script>", ""), workspace.read("r.html"), workspace.read("j.xml")] {
        assert!(!text.contains("<script>") && !text.contains('\x1b'), "{text}");
    }
}

#[test]
fn a_busy_generator_says_that_it_was_the_limit() {
    let spin = "local since = bot:now() while bot:now() < since + 0.3 do end bot:sleep(9)";
    let (workspace, finished) = offline(spin, "-n 6 --ramp 0.3s -d 3s");
    assert!(finished.stdout.contains("sockbot was the limit: its own timers ran"));
    let generator = &workspace.json("s.json")["generator"];
    assert!(generator["limited"] == true && generator["starts_late"].as_u64() > Some(0), "{generator}");
}

#[cfg(target_os = "linux")]
#[test]
fn bots_wait_for_the_target_and_take_source_addresses_in_turn() {
    let workspace = Workspace::new();
    workspace
        .write("game/protocol.toml", MANIFEST)
        .write("game/a.wire", PACKETS)
        .write("a.lua", "return function(bot) bot:connect() end");
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let run = format!(
        "run a.lua -p game -t {} -n 2 --bind 127.0.0.2,127.0.0.3 --wait-for-target",
        socket.local_addr().unwrap()
    );
    workspace.run(&format!("{run} 0.3s")).expect_error(1, "did not come up within 300ms");

    let mut running = workspace.start(&run);
    running.line_with("Waiting");
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let mut peers = runtime.block_on(async {
        let (listener, mut peers) = (socket.listen(9).unwrap(), Vec::new());
        while peers.len() < 3 {
            peers.push(
                tokio::time::timeout(Duration::from_secs(60), listener.accept())
                    .await
                    .unwrap()
                    .unwrap()
                    .1
                    .ip()
                    .to_string(),
            );
        }
        peers
    });
    peers.sort();
    assert_eq!(peers, ["127.0.0.1", "127.0.0.2", "127.0.0.3"]);
}

#[test]
fn a_games_files_are_found_beside_the_scenario() {
    let workspace = Workspace::new();
    workspace.write("plan/a.lua", STAY).write("plan/Mir2.exe", "client");
    workspace.write(
        "plan/s.toml",
        "protocol = 'mir2'\nbehaviours = [{ script = 'a.lua' }]\ngame = { client_file = 'Mir2.exe' }",
    );
    workspace.run("check plan/s.toml").expect(0);
    workspace.run("check plan/s.toml --game client_file=Mir2.exe").expect_error(2, "Mir2.exe");
}
