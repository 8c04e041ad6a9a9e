//! What thresholds may name, and how failed and unanswered attempts count in them.

use std::io::{Read, Write};

use bot_core::{Role, Schedule, Script, Setup, Swarm, Target, Vars};
use serde_json::json;

use crate::scripting::{MANIFEST, PACKETS};
use crate::support::program::Workspace;

/// The scripts here do not connect.
const RUN: &str = "run a.lua -p minecraft@1.8 -t 127.0.0.1:1";
const TEST: &str = "test a.lua -p minecraft@1.8";
const CHECK: &str = "check a.lua -p minecraft@1.8";

fn with_script(body: &str) -> Workspace {
    let workspace = Workspace::new();
    workspace.write("a.lua", &format!("return function(bot) {body} end"));
    workspace
}

#[test]
fn every_command_refuses_a_name_that_the_run_cannot_have() {
    let workspace = with_script("if bot.id == 0 then bot:count('errors') bot:count('code_' .. bot.id) end");
    workspace.run(&format!("{TEST} --summary s.json")).expect(0);
    for command in [RUN, TEST, CHECK, "merge s.json"] {
        let run = |rule: &str| workspace.run(&format!("{command} --threshold '{rule} == 0'"));
        run("counters.erors").expect_error(2, "no script counts `erors`; did you mean `errors`?");
        run("disconnects.kick").expect_error(2, "there is no cause `kick`; did you mean `kicked`?");
        let rules = ["counters.errors", "counters.code_7", "counters.reconnects", "disconnects.banned"];
        workspace
            .run(&format!("{command}{}", rules.map(|rule| format!(" --threshold '{rule} == 0'")).concat()))
            .expect(0);
    }
    workspace.run(&format!("{CHECK} --threshold 'undecodable.chta < 9'")).expect_error(2, "did you mean `chat`?");
}

#[test]
fn a_lua_session_has_its_own_causes() {
    let workspace = with_script("");
    let session = "return { login = function(session) session:fail('queue_full', 'no room') end }";
    workspace.write("game/protocol.toml", &format!("session = 'session.lua'\n{MANIFEST}"));
    workspace.write("game/a.wire", PACKETS).write("game/session.lua", session);
    let check = |cause: &str| workspace.run(&format!("check a.lua -p game --threshold 'disconnects.{cause} == 0'"));
    check("queue_full").expect(0);
    check("queue_ful").expect_error(2, "did you mean `queue_full`?");
}

#[test]
fn a_near_miss_of_a_computed_name_fails_the_run() {
    let workspace = with_script("bot:count(bot.vars.name)");
    let run = |rule: &str| workspace.run(&format!("{TEST} --set name=errors --threshold '{rule}'"));
    assert!(run("counters.erors == 0").expect(1).stdout.contains("`erors` was never counted; did you mean `errors`?"));
    run("counters.deaths == 0").expect(0);
}

#[test]
fn a_name_in_a_threshold_is_never_folded_away() {
    let workspace = with_script("for n = 1, 600 do bot:count('a' .. n) end bot:count('late') bot:count('later')");
    workspace.run(&format!("{RUN} --threshold 'counters.late == 0' --summary s.json")).expect(1);
    assert_eq!(workspace.json("s.json")["counters"]["late"], 1);
    assert!(workspace.run("merge s.json").expect(1).stdout.contains("`counters.late == 0` is broken: 1"));
    workspace.run("merge s.json --threshold 'counters.later == 0'").expect_error(2, "may have counted `later` as");
}

#[test]
fn run_test_and_check_refuse_the_same_plans() {
    let workspace = with_script("");
    for (plan, reason) in [
        ("behaviours = [{ script = 'a.lua', weight = 0 }]", "no behaviour with a weight above 0"),
        ("behaviours = [{ script = 'a.lua' }]\nbots = 2\nramp = '9s'\nduration = '1s'", "before its last bot starts"),
    ] {
        workspace.write("s.toml", &format!("protocol = 'minecraft@1.8'\ntarget = '127.0.0.1:1'\n{plan}"));
        for command in ["run", "test", "check"] {
            workspace.run(&format!("{command} s.toml")).expect_error(2, reason);
        }
    }
}

#[test]
fn failed_attempts_rank_as_slowest_in_every_result_and_in_a_merge() {
    let workspace = with_script("for n = 1, 10 do pcall(bot.time, bot, 'ask', function() assert(n > 2) end) end");
    let flags = "--threshold 'ask.p95 < 1s' --summary s.json --junit j.xml";
    let broken = "the threshold `ask.p95 &lt; 1s` is broken: 2 of 10 attempts failed</failure>";
    workspace.run(&format!("{TEST} {flags}")).expect(1);
    assert!(workspace.read("j.xml").contains(broken));
    assert_eq!(workspace.json("s.json")["timings"]["ask"]["among_failed"], json!(["p95", "p99", "max"]));
    workspace.run("merge s.json").expect(1);
    workspace.run("merge s.json --threshold 'ask.failed <= 20%'").expect(0);
}

#[test]
fn an_open_attempt_is_unanswered_live_and_in_every_result() {
    let workspace = with_script("bot:time('ask', function() bot:sleep(999) end)");
    let flags = "-n 2 -d 4s --prometheus 0 --threshold 'ask.max < 1s' --summary s.json --junit j.xml --report r.html";
    let mut run = workspace.start(&format!("{RUN} {flags}"));
    let address = run.line_with("http://").split('/').nth(2).unwrap().to_owned();
    run.line_with("2 unanswered, open for up to");
    let mut scrape = std::net::TcpStream::connect(address).unwrap();
    let mut page = String::new();
    scrape.write_all(b"GET /metrics HTTP/1.1\r\nHost: x\r\n\r\n").unwrap();
    scrape.read_to_string(&mut page).unwrap();
    assert!(page.contains("\nsockbot_timing_unanswered{name=\"ask\"} 2\n"), "{page}");

    assert!(run.finish().expect(1).stdout.contains("unanswered"));
    assert!(workspace.read("j.xml").contains("`ask`: 2 of 2 attempts unanswered"));
    assert!(workspace.read("r.html").contains(r#"<td data-head="unanswered">2</td>"#));
    workspace.run("merge s.json --summary m.json").expect(1);
    assert_eq!(workspace.json("m.json")["timings"], workspace.json("s.json")["timings"]);
}

#[test]
fn a_knee_breaks_where_bots_starve_though_the_others_ask_in_a_tight_loop() {
    let ask = "bot:join() while true do bot:time('ask', function() bot:sleep(bot.id > 2 and 999 or 0.001) end) end";
    let workspace = with_script(ask);
    let (_server, address) = workspace.serve("");
    let flags = "-n 8 --knee 2 --hold 3s --threshold 'ask.p90 < 1s' --summary s.json";
    workspace.run(&format!("run a.lua -p minecraft -t {address} {flags}")).expect(0);
    let knee = &workspace.json("s.json")["knee"];
    assert_eq!((&knee["held"], &knee["broke_at"]), (&json!(2), &json!(4)), "{knee}");
}

#[test]
fn an_undecodable_packet_fails_a_run_unless_a_threshold_allows_for_it() {
    let workspace = with_script("bot:on('Tick', print) bot:connect() bot:sleep(0.5) bot:quit()");
    workspace.write("game/protocol.toml", MANIFEST).write("game/a.wire", PACKETS);
    workspace.write("r.jsonl", r#"{"dir":"s2c","wire":"000101"}"#);
    let test = |flags: &str| workspace.run(&format!("test a.lua -p game --recording r.jsonl {flags}"));
    assert!(test("").expect(1).stdout.contains("the packet `Tick` was undecodable 1 time"));
    test("--threshold 'undecodable.Tick <= 1'").expect(0);
}

#[test]
fn the_result_says_what_was_tracked() {
    let workspace = with_script("if bot.id == 0 then bot:nearest() end");
    assert!(workspace.run(&format!("{TEST} --summary s.json")).expect(0).stdout.contains("world for a.lua"));
    assert_eq!(workspace.json("s.json")["run"]["tracked"], json!({"a.lua": "world"}));
}

#[tokio::test]
async fn a_rust_program_can_judge_its_run() {
    let dialect = bot_core::load_protocol("minecraft@1.8").unwrap();
    let setup = Setup::new(dialect, Target::parse("127.0.0.1:1", None).unwrap(), &Vars::new()).unwrap();
    let role = Role::lua(Script::new("a.lua", "return function(bot) bot:count('n') end").unwrap());
    let swarm = Swarm::new(setup, role, Schedule::ramp(3, Default::default(), None).unwrap());
    let report = swarm.run_judged(vec!["counters.n > 3".parse().unwrap()]).await.unwrap();
    assert_eq!(report.verdict.problems, ["the threshold `counters.n > 3` is broken: 3"]);
}
