//! Every kind of file that users write, as editors, shells and spreadsheets save it.

use crate::support::program::Workspace;

const FILES: [(&str, &str); 10] = [
    ("run.toml", "# Zoë's\nprotocol = 'pond'\naccounts = 'zoë list.csv'\n[[behaviours]]\nscript = 'bot.lua'\n"),
    ("zoë list.csv", "Zoë's bots\n\nUser Name;Password\nzoë;007\n"),
    ("bot.lua", "-- Zoë's\nreturn function(bot)\n  bot:connect()\n  bot:send('Login', require('login')(bot))\nend\n"),
    ("login.lua", "-- Zoë's\nreturn function(bot)\n  return { name = bot.name, pin = bot.account.password }\nend\n"),
    (
        "server.lua",
        "-- Zoë's\nreturn function(it)\n  local p = it:expect('Login')\n  print(p.name, p.pin, p.town)\nend\n",
    ),
    (
        "pond/protocol.toml",
        "# Zoë's\ncipher = { name = 'cipher.lua' }\n[framing]\nlength = 'u16'\nid = 'u8'\n[protobuf]\nfiles = ['more.proto']\n",
    ),
    (
        "pond/cipher.lua",
        "-- Zoë's\nreturn function()\n  return { encrypt = string.reverse, decrypt = string.reverse }\nend\n",
    ),
    ("pond/more.proto", "// Zoë's\nsyntax = \"proto3\";\nmessage Fish { string name = 1; }\n"),
    ("pond/types.wire", "// Zoë's\ntype\u{a0}string = text(u8)\n"),
    ("pond/packets.wire", "// Zoë's\nclient packet Login = 1 { name: string, pin: string, town: string = \"Köln\" }\n"),
];
const COMMAND: &str = "test run.toml --server server.lua";

fn with_files(save: fn(&str) -> Vec<u8>) -> Workspace {
    let workspace = Workspace::new();
    for (name, text) in FILES {
        std::fs::write(workspace.write(name, "").path(name), save(text)).unwrap();
    }
    workspace
}

fn windows(text: &str) -> String {
    format!("\u{feff}{}", text.replace('\n', "\r\n"))
}

#[test]
fn marks_line_ends_and_utf_16_change_nothing() {
    let ways: [fn(&str) -> Vec<u8>; 5] = [
        |text| text.into(),
        |text| windows(text).into(),
        |text| text.replace('\n', "\r").into(),
        |text| windows(text).encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| windows(text).encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    for save in ways {
        assert_eq!(with_files(save).run(COMMAND).expect(0).stdout.lines().next(), Some("zoë\t007\tKöln"));
    }
}

#[test]
fn another_encoding_is_refused_with_its_file_and_line() {
    for (name, text) in FILES {
        let workspace = with_files(|text| text.into());
        let latin_1: Vec<_> = format!("\r\n{text}").chars().map(|it| it as u8).collect();
        std::fs::write(workspace.path(name), latin_1).unwrap();
        let run = workspace.run(COMMAND);
        let message = format!("{}: line 2 is not UTF-8; save the file as UTF-8", name.trim_start_matches("pond/"));
        assert!(run.code != 0 && run.stderr.contains(&message), "{run:?}");
    }
}

#[test]
fn a_mistake_has_the_same_line_with_any_line_ends() {
    let workspace = with_files(|text| windows(text).into());
    workspace.write("zoë list.csv", &windows("username\n\nann\n\nAnn\n"));
    workspace.run(COMMAND).expect_error(2, "zoë list.csv:5: this username is already on line 3");
}

#[test]
fn a_misnamed_password_column_stops_the_run() {
    let workspace = with_files(|text| text.into());
    workspace.write("zoë list.csv", "username,passwd\nann,hunter2\n");
    let run = workspace.run(COMMAND).expect_error(2, "zoë list.csv:1: the column `passwd` is not read as the password");
    assert!(!run.stderr.contains("hunter2"));
}

#[test]
fn a_list_of_targets_may_come_from_a_spreadsheet() {
    let workspace = Workspace::new();
    let (_server, address) = workspace.serve("");
    workspace.write("servers.csv", &windows(&format!("\"{address}\";;\n;;\n{address},\n")));
    assert_eq!(workspace.run("query minecraft --json --file servers.csv").expect(0).stdout.lines().count(), 2);
}

#[test]
fn a_windows_path_in_double_quotes_is_explained() {
    for path in [r"C:\Users\zoe\bot.lua", r"scripts\wander.lua", r"bots\test.lua"] {
        let workspace = Workspace::new();
        workspace.write("run.toml", &format!("[[behaviours]]\nscript = \"{path}\""));
        workspace.run("check run.toml").expect_error(2, "write a path with `/` or in single quotes");
    }
}

#[test]
fn a_space_pasted_from_a_web_page_is_named() {
    let run = Workspace::new().write("run.toml", "\nbots =\u{a0}2").run("check run.toml");
    assert!(run.expect_error(2, "no-break space").stderr.contains("run.toml:2:"));
}
