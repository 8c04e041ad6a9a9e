//! A fork must have what the session and its verbs read and send.

use crate::support::program::Workspace;

#[test]
fn check_names_what_a_fork_lacks_for_the_session_and_for_its_verbs() {
    let workspace = Workspace::new();
    workspace.write("fork/protocol.toml", "extends = \"mir2\"\n");
    let packets = "server packet UserLocation { Position: Point, Direction: MirDirection }
        server packet GainedGold { Amount: u32 }
        client packet CallNPC { ObjectID: u32, Page: string }
        extend client packet Attack { Nonce: u32 }";
    workspace.write("fork/packets.wire", packets);
    let finished = workspace.run("check fork").expect_error(2, "does not fit the mir2 session");
    for problem in [
        "server packet `UserLocation`: there is no field `Location`",
        "server packet `GainedGold`: there is no field `Gold`",
        "client packet `CallNPC`: there is no field `Key`",
        "client packet `Attack`: the session has no value for `Nonce`",
    ] {
        assert!(finished.stderr.contains(problem), "{}", finished.stderr);
    }
}
