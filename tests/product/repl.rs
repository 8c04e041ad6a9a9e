//! `sockbot repl` with piped input.

use crate::support::program::{Finished, Workspace};

fn converse(flags: &str, input: &str) -> Finished {
    let workspace = Workspace::new();
    workspace.write(
        "game/protocol.toml",
        "framing = { length = 'u8', id = 'u8' }\nrules = [{ on = 'server Box', frames_in = 'frames' }]",
    );
    workspace.write(
        "game/packets.wire",
        "packet Echo = 1 { n: u8, secret ticket: text(u8) = 0 } server packet Box = 2 { frames: bytes(rest) }",
    );
    workspace.write(
        "server.lua",
        "return function(client)
           client:on('Echo', function(p) if p.n == 0 then client:quit() end client:send('Box', { frames = '' }) client:send('Echo', p) end)
         end",
    );
    let (_server, address) = workspace.serve("server.lua -p game");
    let input = std::fs::File::open(workspace.write("input", input).path("input")).unwrap();
    let output = workspace.command(&format!("repl -p game -t {address} {flags}")).stdin(input).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Finished { code: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

#[test]
fn statements_run_in_turn_and_packets_are_shown_without_secrets() {
    let input = "x = 20\nbot:send('Echo', {\n  n = x + 1, ticket = 'hush',\n}) bot:expect('Echo')\nlast.Echo.n, { 1, a = '\\n' }";
    let shown = "< Echo { n = 21, ticket = (secret) }\n21\t{ 1, a = \"\\x0a\" }\n";
    assert_eq!(converse("", input).expect(0).stdout, shown);
    assert!(converse("--quiet", input).expect(0).stdout.starts_with("21\t"));
}

#[test]
fn known_secrets_are_masked_in_values_and_errors_but_not_in_what_is_printed() {
    let input = "bot:send('Echo', { n = 1, ticket = 'a-ticket' }) bot:expect('Echo')
        last.Echo.ticket, { [bot.vars.token] = 'is ' .. bot.account.password }
        print(bot.account.password)
        error(bot.account.password)";
    let finished = converse("--quiet --set token=hush-hush", input).expect_error(1, "input:1: ********");
    assert_eq!(finished.stdout, "\"********\"\t{ ********* = \"is ********\" }\npractice\n");
}

#[test]
fn surplus_bytes_beside_a_secret_are_not_shown() {
    let shown = converse("", "bot:send_raw(1, '\\1\\1xmore') bot:expect('Echo')").expect(0).stdout;
    assert_eq!(shown, "< Echo { _tail = (secret), n = 1, ticket = (secret) }\n");
}

#[test]
fn a_frequent_packet_is_hidden_until_asked_for() {
    let burst = "for n = 1, 8 do bot:send('Echo', { n = n }) bot:expect('Echo') end";
    let shown = converse("", &format!("{burst}\nshow 'Echo'\n{burst}")).expect(0).stdout;
    assert_eq!((shown.matches("< Echo {").count(), shown.matches("now hidden").count()), (5 + 8, 1));
}

#[test]
fn piped_input_ends_at_an_error_or_a_lost_connection() {
    assert_eq!(
        converse("", "bot:send('Eko')\nprint(1)").expect_error(1, "input:1: there is no client packet `Eko`").stdout,
        ""
    );
    converse("", "show 'Eco'").expect_error(1, "did you mean `Echo`?");
    converse("", "io.open('x')").expect_error(1, "global 'io'");
    converse("", "if true then").expect_error(1, "in the middle of a statement");
    converse("", "bot:send('Echo', { n = 0 })\nbot:sleep(20)").expect_error(1, "the server closed the connection");
    converse("--offline", "bot:send('Echo', { n = 1 })").expect_error(1, "not connected");
}

#[cfg(unix)]
#[test]
fn the_prompt_ends_when_its_reader_leaves() {
    use std::io::{BufRead, Write};
    use std::process::Stdio;

    let workspace = Workspace::new();
    let (_server, address) = workspace.serve("-p mir2");
    let mut command = workspace.command(&format!("repl -q -p mir2 -t {address}"));
    let mut prompt = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut input = prompt.stdin.take().unwrap();
    input.write_all(b"print(1) bot:sleep(30) error('it ran on')\n").unwrap();
    std::io::BufReader::new(prompt.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    let stderr = String::from_utf8(prompt.wait_with_output().unwrap().stderr).unwrap();
    assert!(!stderr.contains("it ran on"), "{stderr}");
}

#[test]
fn an_error_in_a_timer_is_printed_and_the_bot_goes_on() {
    let input = "local _ = bot:after(0, function() error('oops', 0) end)\nbot:sleep(0.05)\nprint('alive')";
    assert_eq!(converse("--quiet", input).expect(0).stdout, "error: oops\nalive\n");
}
