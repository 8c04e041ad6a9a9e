//! A built-in session is checked against the protocol that it is to play.

use bot_packets::schema::builtins;

use crate::support::program::Workspace;

#[test]
fn every_built_in_version_fits_its_session() {
    let mut problems = Vec::new();
    for builtin in builtins() {
        let dialect = bot_core::load_protocol(&builtin.name()).unwrap();
        if let Err(error) = bot_core::games::check_packets(&dialect.protocol) {
            problems.push(error.to_string());
        }
    }
    assert!(problems.is_empty(), "{}", problems.join("\n"));
}

fn with_fork(wire: &str) -> Workspace {
    let workspace = Workspace::new();
    workspace.write("fork/protocol.toml", "extends = \"lineage@3.80c\"\n");
    workspace.write("fork/packets.wire", wire);
    workspace.write("bot.lua", "return function(bot) bot:join() end");
    workspace
}

const UNFIT: &str = "server packet S_MAPID { map: u16 }
    server packet S_HPUPDATE { hp: string, max_hp: u16 }
    extend client packet C_MOVECHAR { token: u32 }";

#[test]
fn whatever_starts_a_session_names_all_that_a_fork_lacks() {
    let workspace = with_fork(UNFIT);
    for command in [
        "check fork",
        "check bot.lua --protocol ./fork",
        "run bot.lua --protocol ./fork --target 127.0.0.1:1",
        "test bot.lua --protocol ./fork",
        "repl --protocol ./fork --target 127.0.0.1:1",
    ] {
        let stderr = workspace.run(command).expect_error(2, "does not fit the lineage session").stderr;
        for problem in [
            "server packet `S_MAPID`: there is no field `map_id`; did you mean `map`?",
            "server packet `S_HPUPDATE`: `hp` is text",
            "client packet `C_MOVECHAR`: the session has no value for `token`",
        ] {
            assert!(stderr.contains(problem), "{command}: {stderr}");
        }
    }
}

#[test]
fn a_fork_that_only_adds_is_valid() {
    let wire = "extend server packet S_MAPID { music: u8 }\nextend client packet C_MOVECHAR { token: u32 = 7 }";
    with_fork(wire).run("check fork").expect(0);
}

#[test]
fn what_has_no_session_takes_any_fork() {
    let workspace = with_fork(UNFIT);
    let (_server, address) = workspace.serve("--protocol ./fork");
    workspace.listen("proxy", &format!("--protocol ./fork --target {address}"));
    workspace.write("empty.jsonl", "");
    workspace.run("decode --protocol ./fork empty.jsonl").expect(0);
}
