use serde_json::{Value as Json, json};

use super::{decoded, named};
use crate::support::captures;
use crate::support::program::Workspace;

pub(super) fn game() -> Workspace {
    let workspace = Workspace::new();
    workspace.write("game/protocol.toml", "[framing]\nlength = 'u8'\nid = 'u8'").write(
        "game/packets.wire",
        "packet Say = 1 { line: text(u8) }
         server packet Map = 2 { id: u16, spots: [{ x: u8, y: u8 }; u8] }",
    );
    workspace
}

#[test]
fn reads_an_emulators_log_of_deciphered_packets() {
    let (workspace, seeds) = (Workspace::new(), captures::read("lineage/seed-dumps.jsonl"));
    let mut log = String::new();
    for seed in &seeds {
        log += &format!("[{}] opcode = {}\n", if seed["dir"] == "c2s" { "Client" } else { "Server" }, seed["id"]);
        for (index, row) in hex::decode(seed["plain"].as_str().unwrap()).unwrap().chunks(16).enumerate() {
            let bytes: String = row.iter().map(|byte| format!("{byte:02x} ")).collect();
            let text: String = row.iter().map(|&it| if (32..127).contains(&it) { it as char } else { '.' }).collect();
            log += &format!("{:04x}: {bytes:48}   {text}\n", index * 16);
        }
    }
    let packets = decoded(workspace.write("server.log", &log), "server.log -p lineage");
    let names = |lines: &[Json]| lines.iter().map(|it| it["name"].clone()).collect::<Vec<_>>();
    assert_eq!(names(&packets), names(&seeds));
    assert_eq!(named(&packets, "C_LOGINPACKET")[0]["account"], "Fwdssg");
    assert_eq!(
        decoded(&workspace, &format!("{} -p lineage", captures::path("lineage/seed-dumps.jsonl").display())),
        packets
    );
}

#[test]
fn filters_and_marks_the_bytes_of_fields() {
    let workspace = game();
    workspace.write("a.txt", "c2s 03010161\ns2c 03010162\ns2c 09020007020102030499\ns2c 0109");
    let ids = |filter: &str| {
        decoded(&workspace, &format!("a.txt -p game {filter}"))
            .iter()
            .map(|it| it["id"].to_string())
            .collect::<String>()
    };
    assert_eq!(["", "--only M*,9", "--skip Map", "--dir s2c --only Say"].map(ids), ["1129", "29", "119", "1"]);
    workspace.run("decode a.txt -p game --only Mop").expect_error(2, "did you mean `Map`");

    let shown = workspace.run("decode a.txt -p game --only Map --bytes").expect(0).stdout;
    let rows: Vec<_> = shown.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    let wanted = "s2c 2 Map|0 00 07 id = 7|2 02 spots|3 01 x = 1|4 02 y = 2|5 03 x = 3|6 04 y = 4|7 99 (surplus)";
    assert_eq!(rows.join("|"), wanted);
    let cut = workspace.write("a.txt", "s2c 050200070101").run("decode a.txt -p game --bytes").expect(1).stdout;
    assert!(cut.contains("x = 1") && cut.contains("cannot decode `Map.spots[0].y` at byte 4"), "{cut}");
}

/// A real session, rewritten byte by byte as a fork would send it.
#[test]
fn an_overlay_of_three_lines_fixes_a_fork_of_mir2() {
    let (workspace, mut lines) = (Workspace::new(), captures::read("mir2/player-two.jsonl"));
    let id_of = |name: &str| lines.iter().find(|it| it["name"] == name).unwrap()["id"].as_u64().unwrap() as u16;
    let (first_moved, walk) = (id_of("UserLocation"), id_of("ObjectWalk"));
    for line in lines.iter_mut().filter(|line| line["dir"] == "s2c") {
        let (mut frame, id) =
            (hex::decode(line["wire"].as_str().unwrap()).unwrap(), line["id"].as_u64().unwrap() as u16);
        frame[2..4].copy_from_slice(&(id + if id >= first_moved { 2 } else { 0 }).to_le_bytes());
        if id == walk {
            frame.splice(8..8, [44, 1]);
            frame[0] += 2;
        }
        line["wire"] = hex::encode(frame).into();
    }
    workspace.write("fork.jsonl", &lines.iter().map(|line| format!("{line}\n")).collect::<String>());
    let before = captures::parse_lines(&workspace.run("decode fork.jsonl -p mir2 --coverage --json").expect(1).stdout);
    assert!(before[0]["failed"].as_u64() > Some(0) && before[0]["surplus"].as_u64() > Some(0), "{}", before[0]);

    workspace
        .write("fork/protocol.toml", "extends = 'mir2'")
        .write("fork/fork.wire", "server shift from UserLocation by 2");
    let halfway = workspace.run("decode fork.jsonl -p fork --coverage").expect(1).stdout;
    assert!(
        halfway.lines().count() == 2 && halfway.contains("ObjectWalk") && halfway.contains("surplus  2 bytes"),
        "{halfway}"
    );

    workspace.write("fork/walk.wire", "extend server packet ObjectWalk after ObjectID { Speed: u16 }");
    let after = workspace.run("decode fork.jsonl -p fork --coverage").expect(0).stdout;
    assert_eq!(after, format!("{0} frames: {0} fit, 0 unknown, 0 failed, 0 with surplus bytes\n", lines.len()));
    let packets = decoded(&workspace, "fork.jsonl -p fork");
    assert!(packets.iter().zip(&lines).all(|(packet, line)| packet["name"] == line["name"]));
    assert_eq!(named(&packets, "ObjectWalk")[0]["Speed"], json!(300));

    for (line, message) in [
        ("extend server packet ObjectWalk before ObjectId { a: u8 }", "did you mean `ObjectID`"),
        ("server shift from UserLocation by -999", "outside 0 to 65535"),
        ("extend struct Pointe { z: u8 }", "did you mean `Point`"),
    ] {
        workspace.write("fork/walk.wire", line).run("decode fork.jsonl -p fork").expect_error(2, message);
    }
}

#[test]
fn the_deepest_packet_is_encoded_again_and_a_deeper_line_is_refused() {
    let workspace = Workspace::new();
    workspace
        .write("game/protocol.toml", "[framing]\nlength = 'u16'\nid = 'u8'")
        .write("game/packets.wire", "struct Link { next: Link? } packet Chain = 1 { note: text(u16), first: Link }");
    let body = format!("010258{}{}00", "5b".repeat(600), "01".repeat(bot_packets::MAX_DEPTH - 2));
    let wire = format!("{:04x}{body}", body.len() / 2);
    workspace.write("deep.jsonl", &json!({"dir": "c2s", "wire": wire}).to_string());
    let line = workspace.run("decode deep.jsonl -p game --json").expect(0).stdout;
    assert!(line.matches("next").count() > 250, "{line}");
    let encoded = workspace.write("line.jsonl", &line).run("encode line.jsonl -p game").expect(0).stdout;
    assert_eq!(captures::parse_lines(&encoded)[0]["wire"], wire);

    let nest = "[".repeat(1_000_000);
    workspace.write("line.jsonl", &format!(r#"{{"dir":"c2s","wire":"00","fields":{nest}"#));
    workspace.run("encode line.jsonl -p game").expect_error(2, "nests over 512 deep");
    workspace.run("decode line.jsonl -p game").expect_error(2, "EOF while parsing");
}
