//! Passwords and tokens that are known by value, in recordings, `proxy --show` and messages.

use std::io::Write;
use std::sync::Arc;

use bot_net::Dialect;
use bot_net::recording::Recorder;
use bot_packets::{Protocol, Secrets, Side};
use serde_json::json;

use super::{decoded, named};
use crate::support::captures;
use crate::support::program::{Finished, Running, Workspace};

const PASSWORD: &str = "hunter2";

fn with_password(workspace: &Workspace, password: &str, words: &str) -> Running {
    let mut command = workspace.command(words);
    command.env("SOCKBOT_PASSWORD", password);
    Running::of(command)
}

fn run(workspace: &Workspace, words: &str) -> Finished {
    with_password(workspace, PASSWORD, words).finish()
}

/// The password is also a word that these servers use, and in Mir 2 the map's name.
#[test]
fn a_password_in_chat_is_masked_both_ways_and_the_recording_replays_in_every_game() {
    let script = "return function(bot)
        bot:join() bot:say('login ' .. bot.account.password)
        repeat until bot:expect_event('chat').text:find('login ')
      end";
    let minecraft = ["1", "minecraft"].map(|password| ("minecraft@1.21.4", password));
    let others = ["minecraft@1.8.9", "mir2", "lineage", "dofus"].map(|protocol| (protocol, "practice"));
    for (protocol, password) in minecraft.into_iter().chain(others) {
        let workspace = Workspace::new();
        workspace.write("a.lua", script);
        let (_server, address) = workspace.serve(&format!("-p {protocol}"));
        let words = format!("run a.lua -p {protocol} -t {address} --once --record r.jsonl");
        with_password(&workspace, password, &words).finish().expect(0);
        let packets = decoded(&workspace, &format!("r.jsonl -p {protocol}"));
        for direction in ["c2s", "s2c"] {
            let sent: String = packets.iter().filter(|it| it["dir"] == direction).map(|it| it.to_string()).collect();
            assert!(sent.contains(&format!("login {}", "*".repeat(password.len()))), "{protocol}: {sent}");
            assert!(!sent.contains(&format!("login {password}")), "{protocol}: {sent}");
        }
        workspace.run(&format!("test a.lua -p {protocol} --recording r.jsonl")).expect(0);
    }
}

fn echoing_game() -> Workspace {
    let workspace = Workspace::new();
    workspace
        .write("game/protocol.toml", "framing = { length = 'u8', id = 'u8' }\ngame = { api_key = 'from-setting' }")
        .write("game/packets.wire", "packet Line = 1 { line: text(rest) } packet Pass = 2 { secret it: text(rest) }")
        .write("server.lua", "return function(client) client:on('Line', function(it) client:send('Line', it) end) end");
    workspace
}

#[test]
fn accounts_variables_settings_and_secret_fields_all_make_a_value_known() {
    let workspace = echoing_game();
    workspace.write("accounts.csv", "username,password,Access Token,guild\nann,first-pw,her-token,owls\nbob,other-pw");
    workspace.write(
        "a.lua",
        "return function(bot)
           bot:connect()
           bot:send('Pass', { it = 'a-ticket' })
           bot:send_raw(99, '\\0first-pw')
           bot:send('Line', { line = 'other-pw her-token from-var from-setting a-ticket hunter2 owls' })
           bot:expect('Line')
         end",
    );
    let (_server, address) = workspace.serve("server.lua -p game");
    let flags = "--accounts accounts.csv --set shop_pin=from-var --record r.jsonl";
    run(&workspace, &format!("run a.lua -p game -t {address} {flags}")).expect(0);
    let packets = captures::parse_lines(&workspace.run("decode --json r.jsonl -p game").stdout);
    let masked = json!({"line": "******** ********* ******** ************ ******** ******* owls"});
    assert_eq!(named(&packets, "Line"), [&masked, &masked]);
    assert_eq!(packets[1]["body"], hex::encode("\0********"));
}

#[cfg(unix)]
#[test]
fn the_proxy_and_the_server_mask_the_password_but_pass_it_on() {
    let workspace = echoing_game();
    let listen = |words: &str| {
        let mut running = with_password(&workspace, PASSWORD, &format!("{words} -p game -l 0 -d 120s"));
        let address = running.line_with("listening on ").rsplit(' ').next().unwrap().to_owned();
        (running, address)
    };
    let (server, address) = listen("serve server.lua --record server.jsonl");
    let (proxy, address) = listen(&format!("proxy -t {address} --show --record proxy.jsonl"));
    let script = "bot:connect() bot:send('Line', { line = 'hunter2' }) assert(bot:expect('Line').line == 'hunter2')";
    workspace.write("a.lua", &format!("return function(bot) {script} end"));
    workspace.run(&format!("run a.lua -p game -t {address}")).expect(0);
    assert_eq!(proxy.interrupt().stdout.matches(r#"Line {"line":"*******"}"#).count(), 2);
    server.interrupt();
    for file in ["server.jsonl", "proxy.jsonl"] {
        assert_eq!(workspace.read(file).matches(&hex::encode("*******")).count(), 2, "{file}");
    }
}

/// The recording of what a client sent in these reads.
fn recorded(dialect: Arc<Dialect>, reads: &[&[u8]]) -> String {
    let known = Arc::<Secrets>::default();
    known.add(PASSWORD);
    let file = tempfile::NamedTempFile::new().unwrap();
    let recorder = Recorder::masking(dialect, known, file.reopen().unwrap());
    let mut tap = recorder.tap(Side::Client);
    for read in reads {
        tap.feed(Side::Client, read);
    }
    recorder.flush().unwrap();
    std::fs::read_to_string(file).unwrap()
}

fn invented(manifest: &str) -> Arc<Dialect> {
    Dialect::new(Protocol::from_text(manifest, "client packet Line = 0 { line: text(rest) }").unwrap(), &[]).unwrap()
}

#[test]
fn a_password_is_found_across_reads_and_kept_out_of_what_is_no_frame() {
    let lines =
        recorded(invented(r#"framing = { delimiter = "\n", id = "none" }"#), &[b"PASS hun", b"ter2\nPASS hunter2"]);
    assert!(lines.contains(&hex::encode("PASS *******\n")) && lines.lines().count() == 1, "{lines}");
    let lines = recorded(invented(r#"framing = { delimiter = "\n", id = "u16le" }"#), &[b"hunter2\n"]);
    assert!(lines.contains(&hex::encode("hu*****\n")), "{lines}");

    let framing = "framing = { length = 'u8', id = 'u8', max_frame = 20 }";
    let lines = recorded(invented(framing), &[b"\xffhun", b"ter2"]);
    assert_eq!(lines, "", "the line may not be over");
    let compressed = format!("{framing}\nrules = [{{ on = 'client Line', gzip = true }}]");
    let lines = recorded(invented(&compressed), &[b"\xffhun", b"ter2"]);
    assert!(lines.contains(r#""wire":"","lost":"#) && lines.lines().count() == 1, "{lines}");
    let lines = recorded(invented(&format!("transport = 'udp'\n{framing}")), &[b"\xffhunter2"]);
    assert!(lines.contains(&hex::encode(b"\xff*******")), "{lines}");
}

#[test]
fn a_password_is_found_in_a_compressed_frame() {
    let manifest = "framing = { length = 'u8', id = 'u8' }\nrules = [{ on = 'client Line', gzip = true }]";
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    gzip.write_all(b"hunter2 hunter2").unwrap();
    let body = gzip.finish().unwrap();
    let lines = recorded(invented(manifest), &[&[body.len() as u8 + 1, 0], &body]);
    let workspace = Workspace::new();
    workspace.write("r.jsonl", &lines).write("game/protocol.toml", manifest);
    workspace.write("game/packets.wire", "client packet Line = 0 { line: text(rest) }");
    assert_eq!(decoded(&workspace, "r.jsonl -p game")[0]["fields"]["line"], "******* *******");
}

#[cfg(unix)]
#[test]
fn a_kick_or_a_notice_that_quotes_the_password_is_masked_in_every_output() {
    let workspace = echoing_game();
    workspace.write(
        "a.lua",
        "return function(bot)
           bot:connect() bot:send('Line', { line = 'not ' .. bot.account.password })
           local line = bot:expect('Line').line
           bot:notify(line)
           error(line)
         end",
    );
    let (_server, address) = workspace.serve("server.lua -p game");
    let outputs = "--summary s.json --report r.html --junit j.xml --on-notify 'echo \"$SOCKBOT_TEXT\" >> notices'";
    let finished = run(&workspace, &format!("run a.lua -v -p game -t {address} {outputs}")).expect(1);
    let files = ["s.json", "r.html", "j.xml", "notices"].map(|file| workspace.read(file));
    for text in files.iter().chain([&finished.stdout, &finished.stderr]) {
        assert!(text.contains("not *******") && !text.contains(PASSWORD), "{text}");
    }
}

#[test]
fn a_script_that_fails_to_load_does_not_quote_a_secret() {
    let workspace = echoing_game();
    workspace.write("a.lua", "error('not hunter2')");
    let (_server, address) = workspace.serve("server.lua -p game");
    for words in [
        &format!("run a.lua -t {address}"),
        &format!("proxy -l 0 -s a.lua -t {address}"),
        "serve a.lua -l 0",
        "check a.lua",
        "test a.lua --server server.lua",
        "test server.lua --server a.lua",
    ] {
        let finished = run(&workspace, &format!("{words} -p game"));
        assert!(finished.stderr.contains("not *******"), "{words}: {finished:?}");
    }
}

#[test]
fn an_error_that_quotes_a_scenario_leaves_its_secrets_out() {
    let workspace = Workspace::new();
    workspace.write("a.lua", "return function() end");
    for mistake in [
        "[accounts]\npassword = 'in-the-file'",
        "[accounts]\npassword_env = 'in-the-file'",
        "[vars]\ngreeting = '/login hunter2",
        "[vars]\ntoken = 'in-the-file'\ngreeting = /login in-the-file",
    ] {
        workspace.write("s.toml", &format!("behaviours = [{{ script = 'a.lua' }}]\n{mistake}"));
        let stderr = run(&workspace, "check s.toml").expect(2).stderr;
        assert!(!stderr.contains(PASSWORD) && !stderr.contains("in-the-file"), "{stderr}");
    }
}

#[test]
fn a_stream_that_stops_making_frames_is_kept_whole_but_for_its_secrets() {
    let dialect = invented("framing = { length = 'u8', id = 'u8', max_frame = 20 }");
    let known = Arc::<Secrets>::default();
    known.add(PASSWORD);
    let sent = format!("PASS {PASSWORD}\n{}", format!("and {PASSWORD} ").repeat(7000));
    for read_size in [5, 1000, sent.len()] {
        let file = tempfile::NamedTempFile::new().unwrap();
        let recorder = Recorder::masking(dialect.clone(), known.clone(), file.reopen().unwrap());
        let mut tap = recorder.tap(Side::Client);
        for read in sent.as_bytes().chunks(read_size) {
            tap.feed(Side::Client, read);
        }
        drop(tap);
        recorder.flush().unwrap();
        let lines = std::fs::read_to_string(file).unwrap();
        let wire = |line| serde_json::from_str::<bot_net::recording::WireLine>(line).unwrap().wire;
        let kept: Vec<u8> = lines.lines().flat_map(wire).collect();
        assert!(kept == sent.replace(PASSWORD, "*******").as_bytes(), "in reads of {read_size}");
    }
}
