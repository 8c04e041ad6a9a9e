//! Recordings that version 0.1.0 wrote, of one bot that joins its practice server and says hello.

use super::decoded;
use crate::support::captures::parse_lines;
use crate::support::program::Workspace;

#[test]
fn released_recordings_decode_and_replay_whole() {
    let script = "return function(bot) bot:join() repeat until bot:expect_event('chat').text:find('hello') end";
    for (protocol, recording) in [
        ("minecraft@1.21.4", include_str!("../../released/recordings/minecraft.jsonl")),
        ("mir2", include_str!("../../released/recordings/mir2.jsonl")),
        ("lineage", include_str!("../../released/recordings/lineage.jsonl")),
        ("dofus", include_str!("../../released/recordings/dofus.jsonl")),
    ] {
        let workspace = Workspace::new();
        workspace.write("r.jsonl", recording).write("a.lua", script);
        let packets = decoded(&workspace, &format!("r.jsonl -p {protocol}"));
        let frames = parse_lines(recording).iter().filter(|line| line["wire"] != "").count();
        assert_eq!(packets.iter().filter(|packet| packet["fields"].is_object()).count(), frames, "{protocol}");
        workspace.run(&format!("test a.lua -p {protocol} --recording r.jsonl")).expect(0);
    }
}
