//! What is safe by default. The rules on addresses are tested as pure functions in `bot-core/src/model/target.rs`, and the
//! limits on what a server sends in `misbehaving`.

use crate::scripting::{MANIFEST, PACKETS};
use crate::support::program::Workspace;

#[test]
fn whatever_listens_is_on_loopback_unless_a_host_is_named() {
    let workspace = Workspace::new();
    // Its port of 0 stands for a game's usual one.
    workspace.write("game/protocol.toml", &format!("port = 0\n{MANIFEST}")).write("game/a.wire", PACKETS);
    workspace.write("a.lua", "return function(it) it:sleep(60) end");
    for (command, announcement) in [
        ("serve a.lua -p game", "listening on "),
        ("serve -p gamespy3 --listen :0", "listening on "),
        ("proxy -p game -t 127.0.0.1:1", "listening on "),
        ("proxy -p game -t 127.0.0.1:1 --listen 0", "listening on "),
        ("run a.lua -p game -t 127.0.0.1:1 --prometheus 0", "http://"),
    ] {
        let line = workspace.start(&format!("{command} -d 60s")).line_with(announcement);
        assert!(line.contains(&format!("{announcement}127.0.0.1:")), "{command}: {line}");
    }
}

#[test]
fn a_password_reaches_no_log_result_or_recording() {
    const PASSWORD: &str = "hunter2hunter";
    let workspace = Workspace::new();
    workspace.write("a.lua", "return function(bot) bot:join() error('for the last packets') end");
    workspace.write("accounts.csv", &format!("username,password\nannie,{PASSWORD}"));
    for protocol in ["dofus@2.10", "dofus@2.68", "mir2", "lineage@3.50c", "lineage@3.80c"] {
        let (_server, address) = workspace.serve(&format!("-p {protocol} --set password={PASSWORD}"));
        let files = "--summary s.json --report r.html --junit j.xml --record r.jsonl";
        let run = workspace.run(&format!("run a.lua -vv -p {protocol} -t {address} --accounts accounts.csv {files}"));
        assert_eq!(workspace.json("s.json")["bots"]["joined"], 1, "{run:?}");
        // Deciphered, since Lineage's key travels in clear.
        let decoded = workspace.run(&format!("decode r.jsonl -p {protocol} --json")).expect(0).stdout;
        let written = ["s.json", "r.html", "j.xml", "r.jsonl"].map(|name| workspace.read(name));
        for text in written.iter().chain([&run.stdout, &run.stderr, &decoded]) {
            assert!(!text.contains(PASSWORD) && !text.contains(&hex::encode(PASSWORD)), "{protocol}: {text}");
        }
    }
}

#[test]
fn a_servers_words_stay_text_in_every_result() {
    let workspace = Workspace::new();
    workspace.write("a.lua", "return function(bot) bot:join() end").write(
        "server.lua",
        "return function(client)
           client:expect('login_start')
           client:send('disconnect', { reason = '<img src=x>]]>\\27[2J\\0' })
         end",
    );
    let (_server, address) = workspace.serve("server.lua -p minecraft@1.12");
    let run = workspace.run(&format!("run a.lua -v -p minecraft@1.12 -t {address} --report r.html --junit j.xml"));
    let [html, xml] = ["r.html", "j.xml"].map(|name| workspace.read(name));
    assert!(html.contains("&lt;img src=x&gt;") && !html.contains("<img") && !xml.contains("<img"));
    for text in [&run.stdout, &run.stderr, &html] {
        assert!(text.contains("[2J"), "{text}");
    }
    assert!(![run.stdout, run.stderr, html, xml].concat().contains(['\x1b', '\0']));
}

#[test]
fn check_refuses_a_swarm_at_a_public_address_as_run_would() {
    let workspace = Workspace::new();
    // `check` opens no connection.
    let check = "check a.lua -p minecraft -t 203.0.113.9 -n 11";
    workspace.write("a.lua", "return function(bot) bot:join() end").run(check).expect_error(2, "--allow-public");
    workspace.run(&format!("{check} --allow-public")).expect(0);
}
