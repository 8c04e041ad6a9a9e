//! The script API's promises, on a made-up protocol and a virtual clock.

use bot_net::Dialect;
use bot_packets::Protocol;
use serde_json::json;

use crate::support::program::Workspace;
use crate::support::scene::{Scene, Stage};

pub const MANIFEST: &str = "[framing]\nlength = 'u16'\nid = 'u8'";
pub const PACKETS: &str = "
    packet Tick = 1 { n: u8 }
    packet Tock = 2 : Tick { extra: u8 }
    packet Rich = 3 { big: u64, note: text(u8)?, slots: [{ id: u8 }?; u8], raw: bytes(u8), mode: enum u8 { off, on } }
    client packet Hello = 4 {}";

fn stage() -> Stage {
    Stage::of(Dialect::new(Protocol::from_text(MANIFEST, PACKETS).unwrap(), &[]).unwrap(), "")
}

pub fn connected(body: &str) -> Scene {
    stage().play(&format!("bot:connect() {body}"))
}

fn ticks(scene: &mut Scene, numbers: impl IntoIterator<Item = u8>) -> Vec<String> {
    scene.send_all(&numbers.into_iter().map(|n| ("Tick", json!({"n": n}))).collect::<Vec<_>>()).printed()
}

#[test]
fn handlers_run_before_expects_and_no_frame_slips_between_two_expects() {
    let mut scene = connected(
        "bot:on('Tick', function(p) print('on', p.n) end)
         print('first', bot:expect('Tick').n)
         print('even', bot:expect('Tick', {where = function(p) return p.n % 2 == 0 end}).n)
         print('next', bot:expect({'Rich', 'Tick'}).n)",
    );
    assert_eq!(
        ticks(&mut scene, [1, 3, 4, 5]).join(" ").replace('\t', "="),
        "on=1 first=1 on=3 on=4 even=4 on=5 next=5"
    );
}

#[test]
fn what_a_handler_sets_up_sees_only_later_frames() {
    let mut scene = connected(
        "local first
         first = bot:on('Tick', function()
           bot:off(first)
           bot:on('Tick', function(p) print('on', p.n) end)
           print('expect', bot:expect('Tick').n)
         end)",
    );
    assert_eq!(ticks(&mut scene, [1, 2]), ["on\t2", "expect\t2"]);
}

#[test]
fn later_frames_do_not_wait_for_a_handler_but_too_many_waiting_fail_the_bot() {
    let mut scene = connected("bot:on('Tick', function(p) bot:sleep(p.n) print(p.n) end)");
    ticks(&mut scene, [3, 1, 2]);
    assert_eq!(scene.wait(3.0).printed(), ["1", "2", "3"]);
    ticks(&mut scene, [9; 256]);
    assert_eq!(scene.failure(), "");
    ticks(&mut scene, [9]);
    assert_eq!(scene.failure(), "script: more than 256 handlers are waiting at once");
}

#[test]
fn a_handler_that_only_reads_fields_sees_nothing_of_an_earlier_packet() {
    let mut scene = connected("bot:on('Rich', function(p, name) print(name, p.note, #p.slots, p.mode) end)");
    scene.send("Rich", json!({"note": "a", "slots": [{"id": 1}], "mode": "on"})).send("Rich", json!({}));
    assert_eq!(scene.printed(), ["Rich\ta\t1\ton", "Rich\tnil\t0\toff"]);

    let mut scene = connected("bot:on('Tick', function(p) print(p.extra) end)");
    scene.send("Tock", json!({"extra": 5})).send("Tick", json!({}));
    assert_eq!(scene.printed(), ["5"]);
    assert!(scene.failure().contains("there is no field `extra`"), "{}", scene.failure());
}

#[test]
fn a_handler_that_keeps_its_packets_has_each_one_whole() {
    let mut scene = connected(
        "local kept = {}
         bot:on('Tock', function(p) kept[p.n] = p end)
         bot:sleep(1)
         print(kept[1].extra, kept[2].extra)",
    );
    scene.send("Tock", json!({"n": 1, "extra": 5})).send("Tock", json!({"n": 2, "extra": 6}));
    assert_eq!(scene.wait(1.0).printed(), ["5\t6"]);
}

#[test]
fn a_handler_for_a_parent_gets_its_children() {
    let mut scene = connected("bot:on('Tick', function(p, name) print(name, p.n) end)");
    assert_eq!(scene.send("Tock", json!({"n": 2})).printed(), ["Tock\t2"]);
}

#[test]
fn values_reach_lua_exactly_and_go_back_unchanged() {
    let mut scene = connected(
        "local p = bot:expect('Rich')
         print(p.big, p.note, p.slots[1], p.slots[2].id, #p.raw, p.raw:byte(2), p.mode)
         bot:send('Rich', p)",
    );
    let fields = json!({"big": u64::MAX - 1, "note": null, "slots": [null, {"id": 4}], "raw": "00ff", "mode": "on", "_tail": "07"});
    assert_eq!(scene.send("Rich", fields.clone()).printed(), ["-2\tnil\tfalse\t4\t2\t255\ton"]);
    assert_eq!(scene.sent()[0]["fields"], fields);
}

#[test]
fn mistakes_name_the_line_and_the_nearest_real_name() {
    for (mistake, failure) in [
        ("print(bot:expect('Tick').m)", "script: test.lua:2: there is no field `m`; did you mean `n`?"),
        ("bot:on('Tik', print)", "bad_script: test.lua:2: there is no server packet `Tik`; did you mean `Tick`?"),
        (
            "bot:on('Hello', print)",
            "bad_script: test.lua:2: there is no server packet `Hello`; only the client sends it",
        ),
        ("bot:send('Helo')", "bad_script: test.lua:2: there is no client packet `Helo`; did you mean `Hello`?"),
        ("bot:send('Tick', {})", "script: test.lua:2: cannot encode `Tick.n`: the field is missing"),
        ("bot:send('Tick', {n = 256})", "script: test.lua:2: cannot encode `Tick.n`: 256 is outside 0 to 255"),
        (
            "bot:send('Tock', {n = 1, extra = 1, xtra = 2})",
            "script: test.lua:2: cannot encode `Tock`: there is no field `xtra`; did you mean `extra`?",
        ),
        ("bot:on_event('chta', print)", "script: test.lua:2: there is no event `chta`; did you mean `chat`?"),
        ("bot:slep(1)", "script: test.lua:2: attempt to call a nil value (method 'slep'); did you mean `sleep`?"),
        ("bot.sleep(1)", "script: test.lua:2: call a bot's methods with a colon, as in `bot:join()`"),
        ("bot:sleep('long')", "script: test.lua:2: expected a number, found string, in bot:sleep(seconds)"),
        (
            "bot:expect('Tick', {timout = 1})",
            "script: test.lua:2: there is no option `timout` in bot:expect(name, {where, timeout})",
        ),
        ("bot:join()", "bad_script: test.lua:2: protocol.toml has no session to `join` with; use `connect`"),
    ] {
        assert_eq!(connected(&format!("\n{mistake}")).send("Tick", json!({})).failure(), failure);
    }
}

#[test]
fn a_wait_times_out_from_its_start_with_a_cause_to_catch() {
    let mut scene = connected(
        "local _, failure = pcall(bot.expect, bot, 'Tick', {timeout = 2, where = function() end})
         print(failure.cause, bot:now(), 'as text: ' .. failure)
         bot:expect('Rich')",
    );
    ticks(scene.wait(1.5), [1]);
    assert_eq!(scene.wait(1.0).printed(), ["timeout\t2.0\tas text: test.lua:1: no `Tick` came within 2s"]);
    assert_eq!(scene.wait(29.0).failure(), "");
    assert_eq!(scene.wait(1.0).failure(), "timeout: test.lua:3: no `Rich` came within 30s");
}

#[test]
fn every_keeps_its_rhythm_and_never_overlaps_itself() {
    let mut scene = connected("bot:every(1, function() print(bot:now()) bot:sleep(1.5) end)");
    assert_eq!(scene.wait(5.5).printed(), ["1.0", "3.0", "5.0"]);
    assert_eq!(scene.simulation.metrics().counters["ticks_skipped"], 2);
}

#[test]
fn a_bot_lives_while_it_has_a_handler_or_timer() {
    assert!(connected("").simulation.has_ended());
    let mut scene = connected("local it it = bot:every(1, function() bot:off(it) end)");
    assert!(!scene.simulation.has_ended() && scene.wait(1.0).simulation.has_ended());
    let mut scene = connected("bot:on('Tick', function() bot:send('Hello') bot:quit() print('after quit') end)");
    assert!(ticks(&mut scene, [1, 2]).is_empty() && scene.simulation.has_ended());
    assert_eq!((scene.sent_names(), scene.failure()), ("Hello".into(), "".into()));
}

#[test]
fn a_lost_connection_is_announced_fails_waits_and_fails_the_bot() {
    let mut scene = connected(
        "bot:on_event('disconnect', function(e) print(e.cause) end)
         print(select(2, pcall(bot.expect, bot, 'Tick')).cause)",
    );
    assert_eq!(scene.close().printed(), ["closed", "closed"]);
    assert_eq!(scene.failure(), "closed: the server closed the connection");
}

#[test]
fn a_failed_join_can_be_tried_again() {
    let mut scene = Stage::new("minecraft@1.12.2", "").play("while not pcall(bot.join, bot) do bot:sleep(1) end");
    scene.close().wait(1.0).send("success", json!({})).send("position", json!({}));
    let metrics = scene.simulation.metrics();
    assert_eq!((metrics.bots.joined, metrics.bots.failed, metrics.timings["join"].failed), (1, 0, 1));
}

#[test]
fn an_undecodable_packet_costs_only_itself() {
    let mut scene = connected("bot:on('Tick', function(p) print(p.n) end)");
    assert_eq!(scene.send_wire("000101 0002ee00 00020107".replace(' ', "").as_str()).printed(), ["7"]);
    let metrics = scene.simulation.metrics();
    assert_eq!((metrics.undecodable["Tick"].count, metrics.traffic.received["(unknown)"].packets), (1, 1));
}

#[test]
fn timings_counters_and_checks_are_recorded() {
    let mut scene = connected(
        "print(bot:time('nap', function() bot:sleep(0.002) return 1, 2 end))
         print(pcall(bot.time, bot, 'nap', function() error('no', 0) end))
         bot:count('c') bot:count('c', 4) bot:check('k', 1) bot:check('k', nil)",
    );
    assert_eq!(scene.wait(1.0).printed(), ["1\t2", "false\tno"]);
    let metrics = scene.simulation.metrics();
    let (nap, check) = (&metrics.timings["nap"], metrics.checks["k"]);
    assert_eq!(
        (nap.percentile(50.0), nap.failed, metrics.counters["c"], check.passed, check.failed),
        (Some(2.0), 1, 5, 1, 1)
    );
}

#[test]
fn a_script_can_wait_inside_its_own_coroutines() {
    let mut scene = connected(
        "for n in coroutine.wrap(function() for _ = 1, 2 do coroutine.yield(bot:expect('Tick').n) end end) do print(n) end",
    );
    assert_eq!(ticks(&mut scene, [8, 9]), ["8", "9"]);
}

#[test]
fn scripts_have_no_files_or_processes_and_print_only_text() {
    let scene =
        connected("print(io, os.execute, os.getenv, dofile, loadfile, debug, package, load('return io')(), '\\27[2J')");
    assert_eq!(scene.printed(), ["nil\t".repeat(8) + "\\u{1b}[2J"]);
}

#[test]
fn globals_modules_and_random_numbers_are_each_bots_own() {
    let workspace = Workspace::new();
    workspace.write("bots/lib/tally.lua", "local n = 0 return function() n = n + 1 return n end").write(
        "bots/main.lua",
        "\u{feff}seen = (seen or 0) + 1\r\nreturn function(bot)\r\n bot.vars.n = bot.vars.n + 1 require('lib.tally')() bot:sleep(0)
         print(bot.id, bot.name, bot.account.password, _G.seen, require('lib.tally')(), bot.vars.n, math.random(1000000))
         print(select(2, pcall(require, '../secret')).message) end",
    );
    let run = |threads| {
        let printed = workspace
            .run(&format!(
                "run bots/main.lua -p minecraft@1.12 -t 127.0.0.1:1 -n 2 --seed 7 --set n=4 --threads {threads}"
            ))
            .expect(0)
            .stdout;
        assert!(printed.contains("modules must be in the script's folder"));
        let mut lines: Vec<_> = printed.lines().filter(|line| line.contains('\t')).map(String::from).collect();
        lines.sort();
        lines
    };
    let lines = run(1);
    assert!(
        lines[0].starts_with("1\tbot1\tpractice\t1\t2\t5\t") && lines[1].starts_with("2\tbot2\tpractice\t1\t2\t5\t"),
        "{lines:?}"
    );
    assert_ne!(lines[0].rsplit('\t').next(), lines[1].rsplit('\t').next());
    assert_eq!(lines, run(2));
}

#[test]
fn wide_deep_and_odd_tables_are_sent_whole_or_refused() {
    let schema =
        "client packet Tree = 1 { tag: unnamed_nbt } client packet Rows = 2 { rows: [{ name: text(u8) }; u32] }";
    let protocol = Protocol::from_text("[framing]\nlength = 'u32'\nid = 'u8'", schema).unwrap();
    let mut scene = Stage::of(Dialect::new(protocol, &[]).unwrap(), "").play(
        "bot:connect()
        local members, rows, ring = {}, {}, { type = 'compound', value = {} }
        for n = 1, 3000 do
            members['k' .. n] = { type = 'compound', value = { s = { type = 'string', value = 'v' .. n } } }
            rows[n] = { name = 'r' .. n }
        end
        ring.value.inner = ring
        bot:send('Tree', { tag = { type = 'compound', value = members } })
        print(select(2, pcall(bot.send, bot, 'Tree', { tag = ring })).message:match('nest'))
        print(select(2, pcall(bot.send, bot, 'Rows', { rows = {}, [7] = 1 })).message:match('no field `7`'))
        collectgarbage()
        bot:send('Rows', { rows = rows })",
    );
    assert_eq!(scene.printed(), ["nest", "no field `7`"]);
    let sent = scene.sent();
    let (members, rows) = (sent[0]["fields"]["tag"]["value"].as_object().unwrap(), &sent[1]["fields"]["rows"]);
    assert_eq!((sent.len(), members.len(), rows.as_array().unwrap().len()), (2, 3000, 3000));
    for n in 1..=3000 {
        assert_eq!(members[&format!("k{n}")]["value"]["s"]["value"], format!("v{n}"));
        assert_eq!(rows[n - 1]["name"], format!("r{n}"));
    }
}

#[test]
fn a_bot_can_end_in_the_very_tick_in_which_its_join_times_out() {
    let workspace = Workspace::new();
    workspace.write("mute.lua", "return function(client) client:sleep(60) end");
    let run = |ending: &str| {
        // The join's time begins when the bot's turn has come, which takes 1 ms.
        let body = format!("bot:after(5.001, function() {ending} end) bot:join {{ timeout = 5 }}");
        workspace.write("bot.lua", &format!("return function(bot) {body} end"));
        workspace.run("test bot.lua -p minecraft@1.8.9 --server mute.lua")
    };
    run("bot:quit()").expect(0);
    run("error('too slow')").expect_error(1, "bot.lua:1: too slow");
}

#[test]
fn random_reads_text_as_numbers_as_luas_own_does() {
    let scene = connected(
        "print(math.random('1'), math.random('9', '10') >= 9, math.random(3.0, 3))
         print((select(2, pcall(math.random, '10', '9'))))",
    );
    assert_eq!(scene.printed(), ["1\ttrue\t3", "`math.random` needs whole numbers, the lower one first"]);
    assert_eq!(scene.failure(), "");
}
