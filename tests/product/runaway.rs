//! A script that loops, hoards or recurses stops its own bot or connection, and says where.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};

use crate::scripting::{MANIFEST, PACKETS};
use crate::support::program::Workspace;

const TOO_LONG: &str = "ran for over 1 s without waiting";
const TOO_BIG: &str = "out of memory; the scripts of one thread have 1024 MiB";
const TOO_DEEP: &str = "stack overflow";
const SPIN: &str = "function() while true do end end";
const HOARD: &str = "local hoard = ('x'):rep(1 << 30)";
const THROUGH_C: &str = "local function deeper() return (('a'):gsub('.', deeper)) end deeper()";

/// Each mistake with its message, as code of one line. `{SPIN}` is a function that never returns.
const MISTAKES: &[(&str, &str)] = &[
    ("while true do pcall({SPIN}) end", TOO_LONG),
    ("while true do xpcall({SPIN}, {SPIN}) end", TOO_LONG),
    ("while true do coroutine.resume(coroutine.create({SPIN})) end", TOO_LONG),
    ("local text = ('x'):rep(1 << 22) while true do text:upper() end", TOO_LONG),
    ("bot:every(0.01, function() table.sort({ 1, 2 }, {SPIN}) end) return", TOO_LONG),
    (
        "local co = coroutine.create(function() local _ <close> = setmetatable({}, { __close = {SPIN} }) ;({SPIN})() end) \
         coroutine.resume(co) coroutine.close(co)",
        TOO_LONG,
    ),
    (
        "local main = coroutine.running() bot:every(0.1, function() coroutine.resume(main) end) bot:sleep(9) ;({SPIN})()",
        TOO_LONG,
    ),
    (
        "local main = coroutine.running() local _ <close> = setmetatable({}, { __close = {SPIN} }) \
         bot:every(0.1, function() coroutine.close(main) end) bot:sleep(9)",
        TOO_LONG,
    ),
    ("bot:send('chat_message', setmetatable({}, { __index = {SPIN} }))", TOO_LONG),
    ("bot:on_event('chat', function() {HOARD} end) bot:say('hi') return", TOO_BIG),
    ("local function deeper() return 1 + deeper() end deeper()", TOO_DEEP),
    (THROUGH_C, TOO_DEEP),
    ("setmetatable({}, { __gc = {SPIN} })", "scripts cannot use `__gc`"),
];

#[test]
fn a_bot_is_stopped_and_the_others_stay_connected() {
    let workspace = Workspace::new();
    let (_server, address) = workspace.serve("");
    let try_mistake = |index: usize| {
        let (mistake, message) = MISTAKES[index];
        let mistake = mistake.replace("{SPIN}", SPIN).replace("{HOARD}", HOARD);
        workspace.write(&format!("{index}/part.lua"), &format!("return function(bot)\n{mistake}\nend")).write(
            &format!("{index}/main.lua"),
            "return function(bot)
               bot:join()
               if bot.id == 1 then return require('part')(bot) end
               bot:sleep(2) bot:say('alive') bot:count('alive')
             end",
        );
        let run = format!("run {index}/main.lua -p minecraft -t {address} -n 3 --username '{index}_{{id}}'");
        workspace.run(&format!("{run} --summary {index}.json")).expect_error(1, &format!("part.lua:2: {message}"));
        assert_eq!(workspace.json(&format!("{index}.json"))["counters"]["alive"], 2);
    };
    std::thread::scope(|scope| (0..MISTAKES.len()).for_each(|index| drop(scope.spawn(move || try_mistake(index)))));
}

#[test]
fn a_script_that_runs_away_as_it_loads_stops_the_command() {
    let workspace = Workspace::new();
    for (command, source, message) in [
        ("run a.lua -n 100 -t 127.0.0.1:1", "while true do end", format!("a.lua:1: {TOO_LONG}")),
        ("run a.lua -t 127.0.0.1:1", HOARD, format!("a.lua: {TOO_BIG}")),
        ("serve a.lua -l 0 -d 60s", THROUGH_C, format!("a.lua: {TOO_DEEP}")),
    ] {
        workspace.write("a.lua", source).run(&format!("{command} -p minecraft@1.8")).expect_error(2, &message);
    }
}

#[test]
fn a_store_that_doubles_forty_times_fails_its_bot() {
    let source =
        "return function(bot) for _ = 1, 40 do bot.store.it = { bot.store.it, bot.store.it } end bot:sleep(60) end";
    let workspace = Workspace::new();
    workspace
        .write("a.lua", source)
        .run("run a.lua -p minecraft@1.8 -t 127.0.0.1:1")
        .expect_error(1, "bot.store is too large");
}

#[test]
fn a_server_or_a_proxy_loses_one_connection() {
    let (workspace, upstream) = (Workspace::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    workspace.write("game/protocol.toml", MANIFEST).write("game/a.wire", PACKETS);
    let proxy = format!("-t {} --script", upstream.local_addr().unwrap());
    for (command, flags, hear, answer) in [("serve", "", "on", "send"), ("proxy", &*proxy, "on_client", "to_client")] {
        let handler = format!("function(p)\nwhile p.n == 0 do end peer:{answer}('Tick', p) end");
        workspace.write("a.lua", &format!("return function(peer) peer:{hear}('Tick', {handler}) end"));
        let (mut running, address) = workspace.listen(command, &format!("-p game {flags} a.lua"));
        let [mut unlucky, mut other] = [(); 2].map(|()| TcpStream::connect(&address).unwrap());
        unlucky.write_all(&[0, 2, 1, 0]).unwrap();
        running.line_with(&format!("a.lua:2: {TOO_LONG}"));
        assert_eq!(unlucky.read(&mut [0]).unwrap(), 0, "{command}");
        let mut echo = [0; 4];
        other.write_all(&[0, 2, 1, 7]).and_then(|()| other.read_exact(&mut echo)).unwrap();
        assert_eq!(echo, [0, 2, 1, 7], "{command}");
    }
}
