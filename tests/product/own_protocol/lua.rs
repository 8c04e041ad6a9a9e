use serde_json::json;

use super::{decode, encode, folder, lines};
use crate::support::program::Workspace;
use crate::support::scene::Stage;

const FRAMING: &str = "framing = { length = 'u8', id = 'u8' }";
const PACKETS: &str = "
    server packet Hello = 1 { seed: u8 }
    client packet Login = 2 { name: text(u8), secret password: text(u8), realm: u8 }
    server packet Welcome = 3 { x: i16, y: i16 }
    packet Ping = 4 { token: u8 }
    server packet Kick = 5 { reason: text(rest) }
    packet Chat = 6 { line: text(rest) }
    packet Move = 7 { x: i16, y: i16 }
    client packet Bye = 8 {}";
pub const CIPHER: &str = "return function(key, sender)
  local function apply(bytes)
    return (bytes:gsub('.', function(byte) key = (key + 1) % 256 return string.char(byte:byte() ~ key) end))
  end
  return { encrypt = apply, decrypt = apply }
end";
const SESSION: &str = "return {
  on_login = {
    Hello = function(s) s:send('Login', { name = s.name, password = s:password(), realm = s.game.realm }) end,
  },
  on = {
    Welcome = function(s, p)
      s.position = p
      s:every(10, function() s:send('Ping', { token = 0 }) end)
      s:joined()
    end,
    Ping = function(s, p) s:send('Ping', { token = 1000 // p.token }) end,
    Kick = function(s, p) s:fail('banned', p.reason) end,
    Move = function(s, p) s.position = p s:arrived() end,
  },
  on_chat = { Chat = function(s, p) s:chat(p.line) end },
  say = function(s, text) s:send('Chat', { line = text }) end,
  walk = function(s, goal) s:send('Move', { x = goal.x, y = goal.y }) end,
  leave = function(s) s:send('Bye') end,
}";

fn game() -> Workspace {
    let rules = "rules = [{ on = 'server Hello', cipher = { name = 'cipher.lua', key = 'seed' } }]";
    let workspace = folder(&format!("{FRAMING}\n{rules}\nsession = 'session.lua'\ngame.realm = 1"), PACKETS);
    workspace.write("game/cipher.lua", CIPHER).write("game/session.lua", SESSION);
    workspace
}

fn stage(workspace: &Workspace) -> Stage {
    Stage::new(workspace.path("game").to_str().unwrap(), "realm = 9")
}

#[test]
fn a_cipher_is_keyed_by_a_field_and_keeps_its_state() {
    let ping = json!({"dir": "s2c", "name": "Ping", "fields": {"token": 0}});
    let packets = [json!({"dir": "s2c", "name": "Hello", "fields": {"seed": 15}}), ping.clone(), ping];
    let wire = ["02010f", "021411", "021613"];
    assert_eq!(encode(&game(), &packets), wire);
    assert_eq!(lines(decode(&game(), &[&wire.concat()]))[2]["fields"], json!({"token": 0}));
}

#[test]
fn a_fixed_key_holds_from_the_first_byte_for_one_direction_or_both() {
    let workspace = folder(&format!("{FRAMING}\ncipher = {{ name = 'cipher.lua', key = 15 }}"), PACKETS);
    workspace.write("game/cipher.lua", &CIPHER.replace("return { ", "return sender == 'server' and { stream = true, "));
    let ping = |dir| json!({"dir": dir, "name": "Ping", "fields": {"token": 0}});
    assert_eq!(encode(&workspace, &[ping("s2c"), ping("c2s")]), ["121512", "020400"]);
    assert_eq!(lines(decode(&workspace, &["12", "1512"]))[0]["name"], "Ping");
}

#[test]
fn a_session_joins_answers_walks_talks_and_names_a_kick() {
    let workspace = game();
    let mut scene = stage(&workspace).play(
        "bot:on_event('joined', function() print('joined', bot:position().x) end)
         bot:on_event('chat', function(e) print(e.text) end)
         bot:join() bot:say('hi') bot:step('se') print(bot:position().x, bot:position().y)",
    );
    let login = scene.send("Hello", json!({"seed": 200})).sent();
    assert_eq!(login[0]["fields"], json!({"name": "bot1", "password": "practice", "realm": 9}));
    let sent = scene.send("Welcome", json!({"x": 3, "y": 4})).sent();
    assert_eq!([&sent[0]["fields"], &sent[1]["fields"]], [&json!({"line": "hi"}), &json!({"x": 4, "y": 5})]);
    scene.send("Move", json!({"x": 4, "y": 5})).send("Chat", json!({"line": "yo"}));
    assert_eq!(scene.printed(), ["joined\t3", "4\t5", "yo"]);
    assert_eq!(scene.send("Ping", json!({"token": 100})).sent()[0]["fields"], json!({"token": 10}));
    assert_eq!(scene.wait(25.0).sent_names(), "Ping Ping");
    assert_eq!(scene.send("Kick", json!({"reason": "go away"})).failure(), "banned: go away");
}

#[test]
fn after_connect_the_login_is_the_scripts_and_quit_logs_out() {
    let workspace = game();
    let mut scene = stage(&workspace).play("bot:connect() bot:sleep(1) bot:quit()");
    assert_eq!(scene.send("Hello", json!({})).send("Ping", json!({"token": 9})).wait(2.0).sent_names(), "Ping Bye");
}

#[test]
fn errors_name_the_file_and_line() {
    let workspace = game();
    for (token, error) in [(0, "session.lua:11: attempt to "), (1, "session.lua:11: cannot encode `Ping.token`")] {
        let failure = stage(&workspace).play("bot:join()").send("Ping", json!({"token": token})).failure();
        assert!(failure.starts_with("script: ") && failure.contains(error), "{failure}");
    }
    workspace.write("bot.lua", "return function(bot) bot:join() end");
    for (session, error) in [
        (
            "return { on = { Wellcome = print } }",
            "session.lua: there is no server packet `Wellcome`; did you mean `Welcome`?",
        ),
        ("return { logon = print }", "did you mean `login`?"),
        ("\nio.open('x')", "session.lua:2: attempt to index a nil value (global 'io')"),
        ("return {", "session.lua:1:"),
    ] {
        workspace.write("game/session.lua", session).run("run bot.lua -p game -t 127.0.0.1:0").expect_error(2, error);
    }
    for (function, error) in [
        (
            "function(bytes)\nreturn os.execute(bytes) end",
            "cipher.lua:2: attempt to call a nil value (field 'execute')",
        ),
        ("function()\nwhile true do end end", "cipher.lua:2: ran for over 1 s"),
        ("function() end", "cipher.lua: `decrypt` must return a string, not nil"),
    ] {
        let cipher = format!("return function() return {{ encrypt = print, decrypt = {function} }} end");
        decode(workspace.write("game/cipher.lua", &cipher), &["02010f021411"]).expect_error(1, error);
    }
    decode(workspace.write("game/cipher.lua", "return 7"), &[]).expect_error(2, "cipher.lua must end with");
}

#[test]
fn a_session_that_runs_away_is_stopped() {
    for (mistake, error) in [
        ("while true do pcall(error) end", "session.lua:1: ran for over 1 s"),
        ("print(('x'):rep(1 << 30))", "session.lua: out of memory"),
        ("local function deeper() return 1 + deeper() end deeper()", "session.lua:1: stack overflow"),
    ] {
        let workspace = game();
        workspace.write("game/session.lua", &format!("return {{ login = function() {mistake} end }}"));
        let failure = stage(&workspace).play("bot:join()").failure();
        assert!(failure.starts_with("script: ") && failure.contains(error), "{failure}");
    }
}

#[test]
fn random_numbers_follow_the_seed() {
    let workspace = game();
    workspace.write(
        "game/session.lua",
        "local shared = math.random(0)
         return { login = function(s) s:send('Chat', { line = shared .. ' ' .. math.random(0) }) end }",
    );
    let drawn = |seed| {
        let mut stage = stage(&workspace);
        stage.setup.seed = seed;
        // As in a run, the bots' thread is not the one that read the protocol.
        let play = || stage.play("bot:join()").sent()[0]["fields"]["line"].as_str().unwrap().to_owned();
        std::thread::scope(|scope| scope.spawn(play).join().unwrap())
    };
    assert_eq!(drawn(1), drawn(1));
    assert!(drawn(1).split(' ').zip(drawn(2).split(' ')).all(|(one, other)| one != other));
}

#[test]
fn a_script_that_loops_through_the_cipher_is_still_stopped() {
    let workspace = game();
    let mut scene = stage(&workspace).play("bot:connect() bot:expect('Hello') while true do bot:send('Bye') end");
    scene.simulation.receive(&[2, 1, 0]);
    assert!(scene.failure().contains("ran for over 1 s"), "{}", scene.failure());
}

#[test]
fn run_serve_and_proxy_take_it_on_several_threads() {
    let workspace = game();
    workspace
        .write("bot.lua", "return function(bot) bot:join() bot:check('placed', bot:position().x == #bot.name) end");
    workspace.write(
        "server.lua",
        "return function(client)
           client:send('Hello', { seed = client.id })
           client:send('Welcome', { x = #client:expect('Login').name, y = 0 })
           client:expect('Bye')
         end",
    );
    let (_server, address) = workspace.serve("server.lua -p game");
    let mut proxy = workspace.start(&format!("proxy -p game -t {address} --listen 0 --duration 120s"));
    let address = proxy.line_with("listening on ").rsplit(' ').next().unwrap().to_owned();
    workspace.run(&format!("run bot.lua -p game -t {address} -n 20 --threads 2 --summary s.json")).expect(0);
    assert_eq!(workspace.json("s.json")["checks"], json!({"placed": {"passed": 20, "failed": 0}}));
}
