use std::io::ErrorKind;

use super::Tracking;
use crate::Script;

const MODULES: &[(&str, &str)] = &[
    ("outer.lua", "return require 'deep.inner'"),
    ("deep/inner.lua", "local _ = pcall(require, 'outer') return function(b) b:step('n') b:count('steps') end"),
    ("broken.lua", "return function(b) b:kill( end"),
];

fn script(body: &str) -> Script {
    let read = |file: &str| match MODULES.iter().find(|module| module.0 == file) {
        Some(module) => Ok(module.1.to_owned()),
        None => Err(ErrorKind::NotFound.into()),
    };
    Script::with_modules("test.lua", format!("return function(me)\n{body}\nend"), read).unwrap()
}

#[track_caller]
fn assert_tracking(expected: Tracking, bodies: &[&str]) {
    for body in bodies {
        assert_eq!(script(body).tracking(), expected, "{body}");
    }
}

#[test]
fn words_that_are_not_calls_track_nothing() {
    assert_tracking(
        Tracking::Nothing,
        &[
            "me:join() -- me:nearest()",
            "--[==[ ]] me:kill() \n me:step() ]==] me:join()",
            "print('do not use me:kill here', \"\\\" me:self()\", [[me:buy()]])",
            "me:count('kill') me:time('move', function() end)",
            "me:on('open', function(packet) print(packet.window, me.vars.follow, me.vars.load) end)",
            "me:on_event('chat', print) pcall(me.expect_event, me, 'chat')",
            "local lines = { 'a' } local function pick(list) return list[math.random(#list)] end me:say(pick(lines))",
            "local insert, seen = table.insert, {} insert(seen, 1) print(seen[#seen], me[1], { load = 1 })",
            "pcall(require, 'absent') pcall(require, 'broken')",
        ],
    );
}

#[test]
fn a_method_tracks_however_it_is_reached() {
    assert_tracking(
        Tracking::World,
        &[
            "me:track()",
            "me : --[[ why ]] nearest {}",
            "print(pcall(me.kill, me, 1))",
            "me['near\\101st'](me)",
            "local other = me local look = other.entities",
            "local function get(it) return it.inventory end get(me)(me)",
            "me[me.vars.action](me)",
            "local function act(it, verb) local f = it[verb] f(it) end act(me, me.vars.verb)",
            "local all = { me } local verb = 'kill' all[1][verb](me)",
            "local event = 'appear' me:on_event(event, print)",
            "for _, event in ipairs({ 'vanish' }) do me:expect_event(event) end",
            "me:expect_event 'damage'",
        ],
    );
}

#[test]
fn code_that_cannot_be_read_beforehand_may_do_anything() {
    for body in ["require(me.vars.plan)", "local use = require", "load(me.vars.code)()", "_G['lo' .. 'ad']('')"] {
        assert_eq!(script(body).tracking(), Tracking::World, "{body}");
        assert!(script(body).counters().can_count("anything"), "{body}");
    }
}

#[test]
fn modules_count_wherever_they_are_required() {
    for body in ["if me.id == 7 then require('outer')(me) end", "pcall(require, me.id > 1 and 'absent' or 'outer')"] {
        assert_eq!(script(body).tracking(), Tracking::Terrain, "{body}");
        assert_eq!(Vec::from_iter(script(body).counters().known), ["steps"], "{body}");
    }
}

#[test]
fn counters_that_are_written_out_are_all_known() {
    let counters = script(
        "me:count('a', 2) me:count 'b' me.count(me, [[c]]) pcall(me.count, me, 'd') me['count'](me, '\\x65')
         me:count(me.id == 1 and 'f' or (me.id == 2 and 'g' or 'h' .. 'i')) -- me:count('j')
         xpcall(me.count, function(a, b) return a, b end, me, 'k')
         for _, item in ipairs(me:inventory()) do print(item.count, { count = 1 }, me:inventory()[1].count) end",
    )
    .counters();
    assert!(counters.is_complete && counters.can_count("a") && !counters.can_count("j"));
    assert_eq!(Vec::from_iter(counters.known), ["a", "b", "c", "d", "e", "f", "g", "hi", "k"]);
}

#[test]
fn a_computed_counter_keeps_its_prefix() {
    for name in ["'kills_' .. me.name", "('kills_%s'):format(me.name)", "string.format('kills_%s', me.name)"] {
        let counters = script(&format!("me:count({name})")).counters();
        assert!(!counters.is_complete && counters.can_count("kills_rat") && !counters.can_count("kils_rat"), "{name}");
    }
}

#[test]
fn a_counter_that_cannot_be_followed_may_have_any_name() {
    for body in [
        "me:count(me.name .. '_kills')",
        "me:count(('a%s'):format(1):upper())",
        "me:count(me.vars.name or 'a')",
        "local add = me.count add(me, 'x')",
        "local state = { size = size, owner = me } state.add = state.owner.count",
        "local all = { me } local add = all[1].count add(me, 'x')",
        "me.count(table.unpack({ me, 'x' }))",
    ] {
        assert!(script(body).counters().can_count("x"), "{body}");
    }
}
