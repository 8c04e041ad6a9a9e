//! A Lua session's `sign_in`.

use super::{ECHO, FRAMING, Site, answer, game};
use crate::support::program::Workspace;

const SESSION: &str = "return {
  sign_in = function(session)
    local seat = session:http { url = '/login', json = { password = session:password() } }.json
    session.ticket = seat.ticket
    return { target = ':' .. seat.port }
  end,
  login = function(session) session:send('Ask', { text = session.ticket }) end,
  on_login = { Tell = function(session) session:joined() end },
  verbs = { command = function(session, text) print(session:http { url = '/' .. text }.status) end },
}";

fn signing_in(session: &str, body: &str) -> Workspace {
    let workspace = game(&format!("session = 'session.lua'\n{FRAMING}"), body);
    workspace.write("game/session.lua", session).write("server.lua", &format!("return {ECHO}"));
    workspace
}

#[test]
fn the_sign_in_chooses_the_server_and_counts_towards_the_join() {
    let workspace = signing_in(SESSION, "bot:join() bot:command('shop')");
    let (_server, address) = workspace.serve("server.lua -p game");
    let seat = format!(r#"{{"ticket": "t1cket", "port": {}}}"#, address.rsplit(':').next().unwrap());
    let site = Site::new(move |_| answer(200, "", &seat));
    workspace.run(&format!("run bot.lua -p game --target {} --bots 4 --summary s.json", site.address)).expect(0);
    let timings = &workspace.json("s.json")["timings"];
    assert_eq!(["join", "connect", "http"].map(|name| timings[name]["count"].clone()), [4, 4, 8]);
    assert_eq!(timings["connect"]["unanswered"], 0);
    assert_eq!(site.requests().iter().filter(|it| it.body == r#"{"password":"practice"}"#).count(), 4);
    workspace.run("check bot.lua -p game").expect(0);
}

#[test]
fn refused_credentials_are_not_sent_again_though_a_busy_server_is_asked_again() {
    let site = Site::new({
        let asked = std::sync::atomic::AtomicU8::new(0);
        move |request| match asked.fetch_add(1, std::sync::atomic::Ordering::Relaxed) {
            0 => answer(503, "", ""),
            _ => answer(401, "", &format!("not {}", request.body)),
        }
    });
    let run = format!("run bot.lua -p game --target {} --reconnect --duration 60s", site.address);
    let finished = signing_in(SESSION, "bot:join()").run(&run).expect(1);
    assert!(finished.stderr.contains(r#"the server answered 401 not {"password":"********"}"#), "{}", finished.stderr);
    assert!(finished.stdout.contains("wrong_password"), "{}", finished.stdout);
    assert_eq!(site.requests().len(), 2);
}

#[test]
fn the_joins_timeout_covers_the_sign_in() {
    let site = Site::new(|_| String::new());
    let workspace = signing_in(&SESSION.replace("/login", "/login?key=hush"), "bot:join { timeout = 0.3 }");
    let message = "did not let the bot in within 300ms; the session's request `POST /login` had no answer yet";
    workspace.run(&format!("run bot.lua -p game --target {}", site.address)).expect_error(1, message);
}

#[test]
fn a_recording_is_played_without_it() {
    let workspace = signing_in(&SESSION.replace("text = session.ticket", "text = ''"), "bot:join()");
    workspace.write("r.jsonl", r#"{"dir": "s2c", "wire": "000101"}"#);
    assert!(workspace.run("test bot.lua -p game --recording r.jsonl").expect(0).stdout.contains("1 joined"));
}

#[test]
fn mistakes_are_named() {
    for (parts, message) in [
        ("sign_in = function(session) session:send('Ask', { text = '' }) end", "send packets from `login`"),
        ("sign_in = function() return { url = '/' } end", "there is no option `url`"),
        ("sign_in = function() return { target = '127.0.0.2:1' } end", "--allow-host 127.0.0.2"),
        ("sign_in = function(session) session:sleep(1) end", "only the functions in `verbs` and"),
        ("login = function(session) session:http { url = '/' } end", "only `sign_in` and the functions in `verbs`"),
    ] {
        let workspace = signing_in(&format!("return {{ {parts} }}"), "bot:join()");
        workspace.run("test bot.lua -p game --server server.lua").expect_error(1, message);
    }
}
