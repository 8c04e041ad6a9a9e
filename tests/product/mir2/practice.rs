//! The program against the practice server.

use crate::support::program::{self, Workspace, script};

#[test]
fn the_demo_plays() {
    program::assert_demo_plays("mir2");
}

#[test]
fn the_example_plays_and_a_wrong_password_or_client_is_refused() {
    let workspace = Workspace::new();
    let hash = "version_hash=c81945bcebfde2064a08cc98c4273aba";
    let (_server, address) = workspace.serve(&format!("--protocol mir2 --set {hash}"));
    let run = format!("run {} --protocol mir2 --target {address} --summary s.json", script("examples/mir2.lua"));
    assert!(workspace.run(&format!("{run} --game {hash}")).expect(0).stdout.contains("at 43, 43"));

    workspace.write("other.csv", "username,password\nbot1,another");
    for (flags, cause) in [(&*format!("--game {hash} --accounts other.csv"), "wrong_password"), ("", "wrong_version")] {
        workspace.run(&format!("{run} {flags}")).expect(1);
        assert_eq!(workspace.json("s.json")["disconnects"][cause], 1);
    }
}

#[test]
fn a_server_with_stock_limits_blocks_bots_that_have_lifted_them() {
    let workspace = Workspace::new();
    let (_server, address) = workspace.serve("--protocol mir2 --set stock_limits=true");
    workspace.write("join.lua", "return function(bot) bot:join() end");
    let flags = "--bots 3 --game stock_limits=false --summary s.json";
    workspace.run(&format!("run join.lua --protocol mir2 --target {address} {flags}")).expect(1);
    assert!(workspace.read("s.json").contains("IPBlockSeconds"));
    assert_eq!(workspace.json("s.json")["disconnects"]["address_blocked"], 2);
}

#[test]
fn only_the_first_four_bots_create_accounts() {
    let workspace = Workspace::new();
    let (_server, address) = workspace.serve("--protocol mir2");
    workspace.write("join.lua", "return function(bot) bot:join() end");
    workspace.write("near/protocol.toml", "extends = 'mir2'\n[limits]\nseconds_between_connections = 0");
    // The second run finds four accounts, and must not take the fifth for its first.
    for _ in 0..2 {
        workspace.run(&format!("run join.lua --protocol near --target {address} --bots 5 --summary s.json")).expect(1);
        let summary = workspace.json("s.json");
        assert_eq!((&summary["bots"]["joined"], &summary["disconnects"]["over_limit"]), (&4.into(), &1.into()));
    }
}

#[test]
fn the_hunt_kills_loots_drinks_and_buys() {
    let workspace = Workspace::new();
    let (_server, address) = workspace.serve("--protocol mir2");
    let flags = "--set kills=2 --set drink_below=0.75 --duration 100s --summary s.json";
    workspace.run(&format!("run {} --protocol mir2 --target {address} {flags}", script("hunt.lua"))).expect(0);
    let counters = &workspace.json("s.json")["counters"];
    for counter in ["kills", "loot", "potions", "purchases"] {
        assert!(counters[counter].as_u64() > Some(0), "{counters}");
    }
}
