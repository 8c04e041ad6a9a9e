//! Hex dumps as programs print them and as people annotate them.

use super::decode::game;
use super::decoded;
use crate::support::pcap::{frame, pcapng, session};
use crate::support::program::Workspace;

fn lines_of(workspace: &Workspace, dump: &str) -> Vec<String> {
    let packets = decoded(workspace.write("dump.txt", dump), "dump.txt -p game");
    packets
        .iter()
        .map(|it| format!("{} {}", it["dir"].as_str().unwrap(), it["fields"]["line"].as_str().unwrap()))
        .collect()
}

#[test]
fn reads_hex_dumps_as_programs_print_them() {
    let workspace = game();
    // The text column of the last row looks like bytes too.
    for dump in [
        "130111636166652063616665206361666520 6162",
        "{0x13, 0x1, 0x11, 0x63, 0x61, 0x66, 0x65, 0x20, 0x63, 0x61,\r\n 0x66, 0x65, 0x20, 0x63, 0x61, 0x66, 0x65, 0x20, 0x61, 0x62};",
        "13:01:11:63:61:66:65:20:63:61:66:65:20:63:61:66:65:20:61:62",
        "00000000: 1301 1163 6166 6520 6361 6665 2063 6166  ...cafe cafe caf\n\
         00000010: 6520 6162                                e ab",
        "00000000  13 01 11 63 61 66 65 20  63 61 66 65 20 63 61 66  |...cafe cafe caf|\n\
         00000010  65 20 61 62                                       |e ab|\n00000014",
        "0000   13 01 11 63 61 66 65 20 63 61 66 65 20 63 61 66   ...cafe cafe caf\n0010   65 20 61 62  e ab",
        "[Client] opcode = 1\n0000: 13 01 11 63 61 66 65 20 63 61 66 65 20 63 61 66 ...cafe cafe caf\n0016: 65 20 61 62     e ab",
        "c2s: 13 01 11 63 61 66 65 20 63 61 66 65 20 63 61 66 65 20 61 62",
    ] {
        assert_eq!(lines_of(&workspace, dump), ["c2s cafe cafe cafe ab"], "{dump}");
    }
    let repeated = format!("00000000  3f 01 3d{}\n00000010 {}\n*\n00000040\n", " 61".repeat(13), " 61".repeat(16));
    assert_eq!(lines_of(&workspace, &repeated), [format!("c2s {}", "a".repeat(61))]);
}

#[test]
fn tells_the_senders_of_hex_dumps_apart() {
    let workspace = game();
    for dump in [
        "00000000  03 01 01 61      ...a\n    00000000  03 01 01 62      ...b\n00000004  03 01 01 63      ...c",
        "Client -> Server\n03010161\n\nsent to client:\n03010162\n[C] 03 01 01 63",
    ] {
        assert_eq!(lines_of(&workspace, dump), ["c2s a", "s2c b", "c2s c"], "{dump}");
    }
    assert_eq!(decoded(workspace.write("a.txt", "03010161"), "a.txt -p game --from server")[0]["dir"], "s2c");
    for (dump, message) in [
        ("0000: 03 01\n0010: 01 61", "a.txt:2: the offset is 0010, but the lines before it end at 2"),
        ("03 01 01 6", "a.txt:1: these are not whole bytes"),
        ("hello", "not a recording, a hex dump, pcap or pcapng"),
    ] {
        workspace.write("a.txt", dump).run("decode a.txt -p game").expect_error(2, message);
    }
}

#[test]
fn reads_words_repeats_and_offsets_in_any_base() {
    let workspace = game();
    let line = format!("c2s cafe cafe caf{}z", "a".repeat(48));
    let bytes = "40 01 3e 63 61 66 65 20 63 61 66 65 20 63 61 66";
    let words = "0140 633e 6661 2065 6163 6566 6320 6661";
    let (same_bytes, same_words) = (" 61".repeat(16), " 6161".repeat(8));
    for dump in [
        format!("0000000 {bytes}\n0000020{same_bytes}\n*\n0000100 7a\n0000101"),
        format!("0000000 {bytes}\n0000016{same_bytes}\n*\n0000064 7a\n0000065"),
        format!(
            "000000 {bytes}  >@.>cafe cafe caf<\n000010{same_bytes}  >aaaaaaaaaaaaaaaa<\n*\n000040 7a  >z<\n000041"
        ),
        format!("0000000 {words}\n0000020{same_words}\n*\n0000100 007a\n0000101"),
        format!("0000000 {words}\n0000010{same_words}\n*\n0000040 007a\n0000041"),
        format!(
            "0000000 000500 061476 063141 020145 060543 062546 061440 063141\n0000020{}\n*\n0000100 000172\n0000101",
            " 060541".repeat(8)
        ),
        format!(
            "00000000: 633e0140 20656661 65666163 66616320  @.>cafe cafe caf\n00000010:{}  aaaaaaaaaaaaaaaa\n*\n\
             00000040:       7a                             z",
            " 61616161".repeat(4)
        ),
        format!(
            "00000000: 4001 3e63 6166 6520 6361 6665 2063 6166{same_words}  @.>cafe cafe caf{0}\n\
             00000020:{same_words}{same_words}  {0}{0}\n00000040: 7a      z",
            "a".repeat(16)
        ),
    ] {
        assert_eq!(lines_of(&workspace, &dump), [line.as_str()], "{dump}");
    }
    // With nothing printable, only the place of the last group shows the order.
    assert_eq!(lines_of(&workspace, "00000000: 01030105     0302  ......"), ["c2s \u{1}\u{2}\u{3}"]);
}

#[test]
fn reads_bytes_among_comments_prefixes_and_source_code() {
    let workspace = game();
    for dump in [
        "s2c\n03 01 01 61 // the client's turn\n03 01 01 62 # 13 bytes\n03 01 /* id */ 01 63 ; be quick",
        "s2c\nunsigned char p[] = { 0x03, 0x01, 0x01, 0x61,\n/* to\ndo */ 3, 1, 1, 'b', // next\n0x3, 1, 1, 99 };",
        "char peer1_0[] = { /* Packet 4 */\n0x03, 0x01, 0x01, 0x61 };\nbyte[] b = new byte[] {(byte) 0x03, 1, 1, 98};\n\
         data = b'\\x03\\x01\\x01c'",
        "[S->C] 03 01 01 61\nS -> C: 03010162\n[Server -> Client] (4 bytes) 03 01 01 63",
        "12:00:01 s2c 03 01 01 61\n2027-01-02 12:00:02.5 [main] S->C len=4 03 01 01 62\n12:00:03 03 01 01 63",
        "S->C 03 01 01 61\n0.25 03 01 01 62\n1798907123456 03 01 01 63",
        "[S] 0000: 03 01 01 61 03 01 01 62  ...a...b\n[S] 0008: 03 01 01 63  ...c",
        "# from server\r03\u{a0}01 01 61\r03 01 01 62\r03 01 01 63",
    ] {
        let finished = workspace.write("a.txt", dump).run("decode a.txt -p game").expect(0);
        assert_eq!(finished.stderr, "", "{dump}");
        assert_eq!(lines_of(&workspace, dump), ["s2c a", "s2c b", "s2c c"], "{dump}");
    }
    let utf_16: Vec<u8> = "\u{feff}s2c 03010161\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    std::fs::write(workspace.path("a.txt"), utf_16).unwrap();
    assert_eq!(decoded(&workspace, "a.txt -p game")[0]["fields"]["line"], "a");
}

#[test]
fn names_the_lines_that_it_does_not_read() {
    let workspace = game();
    let dump = "c2s\n03 01 01 61 dead monster\nthe server answers later\n# 03 01 01 62\nkey: 03 01 01 62\n03 01 01 63";
    assert_eq!(lines_of(&workspace, dump), ["c2s a", "c2s c"]);
    let notes = workspace.run("decode dump.txt -p game").stderr;
    for note in ["not understood: lines 4, 5", "nor a sender: line 3", "for a remark: line 2"] {
        assert!(notes.contains(note), "{notes}");
    }
    assert_eq!(lines_of(&workspace, "SEND 03 01 01 61\nRECV 03 01 01 62"), ["c2s a", "s2c b"]);
    assert!(workspace.run("decode dump.txt -p game").stderr.contains("read as the client's log"));
}

#[test]
fn refuses_what_it_could_only_misread() {
    let workspace = game();
    for (dump, message) in [
        ("s2c 03 01 O1 61 // typed", "a.txt:1: these are not whole bytes"),
        ("s2c 3 01 01 61", "a.txt:1: these are not whole bytes"),
        ("0301016g 03 01 01 62", "a.txt:1: these are not whole bytes"),
        ("0000: 03 01 01 6g  ...a", "a.txt:1: these are not whole bytes"),
        ("char p[] = { 3, 1,\n1, 300 };", "a.txt:2: this array holds something that is not a byte"),
        ("03 01 01 61 /* open\n03 01 01 62", "never closed"),
        ("0000000 003 001 001   a", "use `od -t x1`"),
        (" 03 01 01 61\n*\n 03 01 01 62", "a.txt:2: without offsets"),
        ("0000: 03 01 01 61\n*", "ends in `*`"),
        ("0000: 03 01 01 61\n*\nf0000000: 00", "over 32 MiB"),
    ] {
        workspace.write("a.txt", dump).run("decode a.txt -p game").expect_error(2, message);
    }
}

#[test]
fn reads_what_tcpdump_prints_with_or_without_the_link_header() {
    let workspace = Workspace::new();
    let mut results = Vec::new();
    for (link, is_v6) in [(1, false), (101, false), (101, true), (276, false)] {
        let mut dump = String::new();
        for segment in session() {
            dump += "12:00:00.000001 IP 1.1.1.1.40001 > 2.2.2.2.40002: Flags [S], seq 12345678, length 0\n";
            for (index, row) in frame(&segment, link, is_v6).chunks(16).enumerate() {
                let groups: Vec<String> = row.chunks(2).map(hex::encode).collect();
                let text: String = row.iter().map(|&it| if it.is_ascii_graphic() { it as char } else { '.' }).collect();
                dump += &format!("\t0x{:04x}:  {:39}  {text}\n", index * 16, groups.join(" "));
            }
        }
        results.push(decoded(workspace.write("dump.txt", &dump), "dump.txt -p lineage"));
    }
    std::fs::write(workspace.path("capture"), pcapng(&session())).unwrap();
    let wanted = decoded(&workspace, "capture -p lineage");
    for packets in results {
        assert!(packets.iter().map(|it| &it["fields"]).eq(wanted.iter().map(|it| &it["fields"])));
    }
}

#[test]
fn a_replay_says_what_it_leaves_out() {
    let workspace = game();
    workspace.write("bot.lua", "return function(bot) bot:connect() bot:expect('Say') end");
    let test = || workspace.run("test bot.lua -p game --recording a.txt");
    workspace.write("a.txt", "s2c 03 01 01 61\nkey: 03 01 01 62");
    assert!(test().expect(0).stderr.contains("not understood: line 2"));
    workspace.write("a.txt", r#"{"dir": "s2c", "plain": "010161"}"#);
    test().expect_error(2, "1 of the server's packets are only an id and a body");
}
