//! Follows each page of the manual from top to bottom, in a folder that holds only `scripts/`.
//!
//! | Block | Is |
//! |---|---|
//! | `LANGUAGE FILE` | written. A folder is checked as a protocol; any other file must be named further down |
//! | `rust FILE` | the code of that file in `bot-core/examples`, which CI compiles and runs |
//! | `lua` | a bot, which plays on two practice servers in virtual time |
//! | `sh` | run, and must succeed, or end in `# exits with 1`. A line that ends in `&` is a server |
//! | `text` | lines that the command before it printed |
//!
//! Blocks inside HTML comments count too. Servers get free ports, and long runs are shortened.

use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::RwLock;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};
use regex::{Captures, Regex};

use crate::support::program::{Running, Workspace, script};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// How the blocks begin that need another program or a real service, or are a diagram. Their `sockbot` commands are only parsed.
const NOT_RUN: [&str; 9] = [
    "sockbot import DofusInvoker",
    "npm install minecraft-data",
    "npm install flying-squid",
    "sockbot login",
    "tshark -i lo",
    "INSERT INTO accounts",
    "[Network]",
    "on: pull_request",
    "sockbot      a thin main",
];

/// What a run that is cut short also loses: its size, and its limits on speed.
const SHORTER: [(&str, &str); 7] = [
    ("--duration [^ ]+", "--duration 2s"),
    ("--hold [^ ]+", "--hold 4s"),
    ("--ramp [^ ]+", "--ramp 1s"),
    ("over = \"[^\"]+\"", "over = \"2s\""),
    ("warm_up = \"[^\"]+\"", "warm_up = \"1s\""),
    ("(--bots |bots = |online_peak >= )[0-9]{3,}", "${1}10"),
    ("(p9[59] < )[0-9]+m?s", "${1}1h"),
];

/// All pages are followed at once. Beside them, a debug build could not log a demo's 200 bots in before its shortened run
/// is over, so such a block has the machine to itself.
static MACHINE: RwLock<()> = RwLock::new(());

struct Block {
    head: String,
    body: String,
}

fn blocks(page: &str) -> Vec<Block> {
    let page = page.replace("<!--", "").replace("-->", "");
    let (mut events, mut blocks) = (Parser::new(&page), Vec::new());
    while let Some(event) = events.next() {
        if let Event::Start(Tag::CodeBlock(kind)) = event {
            let head = if let CodeBlockKind::Fenced(head) = kind { head.into_string() } else { "indented".into() };
            let texts = events
                .by_ref()
                .map_while(|it| if let Event::Text(text) = it { Some(text.into_string()) } else { None });
            blocks.push(Block { head, body: texts.collect::<String>().replace("\\\n", "") });
        }
    }
    blocks
}

impl Block {
    fn file(&self) -> Option<&str> {
        Some(self.head.split_once(' ')?.1)
    }

    fn starts_a_full_demo(&self) -> bool {
        let is_full_demo = |line: String| line.starts_with("sockbot demo") && !line.contains("--bots");
        self.head == "sh" && self.body.lines().map(shorten_command).any(is_full_demo)
    }

    fn folder(&self) -> Option<&str> {
        Some(self.file()?.split_once('/')?.0)
    }
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).unwrap()
}

fn shorten(text: &str) -> String {
    SHORTER.iter().fold(text.into(), |text, (long, short)| pattern(long).replace_all(&text, *short).into())
}

fn shorten_command(line: &str) -> String {
    let mut line = line.replace("cargo run --release --", "sockbot");
    for endless in ["sockbot demo", "--reconnect", "--watch 30s"] {
        if !line.contains("--duration") {
            line = line.replace(endless, &format!("{endless} --duration 1h"));
        }
    }
    let takes_real_time = (line.contains("--duration") || line.contains("--knee")) && !line.contains("sockbot test");
    if takes_real_time { shorten(&line) } else { line }
}

fn assert_parses(words: Vec<String>) {
    bot_cli::command_line().try_get_matches_from(&words).unwrap_or_else(|error| panic!("{words:?}: {error}"));
}

struct Reader {
    workspace: Workspace,
    /// Each with its address on the page, and its real one.
    servers: Vec<(String, String, Running)>,
    exports: String,
    printed: String,
}

impl Reader {
    fn new() -> Reader {
        let workspace = Workspace::new();
        std::fs::create_dir(workspace.path("bin")).unwrap();
        let links =
            [(&*script(""), "scripts"), (env!("CARGO_BIN_EXE_sockbot"), "bin/sockbot"), ("/bin/date", "bin/date")];
        for (original, link) in links {
            std::os::unix::fs::symlink(original, workspace.path(link)).unwrap();
        }
        Reader { workspace, servers: Vec::new(), exports: String::new(), printed: String::new() }
    }

    fn follow(page: &str) -> Reader {
        let (mut reader, blocks) = (Reader::new(), blocks(page));
        for (index, block) in blocks.iter().enumerate() {
            let _alone = block.starts_a_full_demo().then(|| MACHINE.write());
            let _shared = (!block.starts_a_full_demo()).then(|| MACHINE.read());
            reader.take(block, &blocks[index + 1..]);
        }
        reader
    }

    fn take(&mut self, block: &Block, later: &[Block]) {
        let Block { head, body } = block;
        if let Some(file) = head.strip_prefix("rust ") {
            let example = std::fs::read_to_string(Path::new(ROOT).join("bot-core/examples").join(file)).unwrap();
            let (_comment, code) = example.split_once("\n\n").unwrap();
            assert_eq!(body, code, "the page and {file} differ");
        } else if let Some(file) = block.file() {
            self.workspace.write(file, &self.readdress(&shorten(body)));
            match block.folder() {
                None => {
                    assert!(later.iter().any(|it| it.head == "sh" && it.body.contains(file)), "nothing uses {file}")
                }
                Some(folder) if later.first().and_then(Block::folder) == Some(folder) => {}
                Some(folder) => _ = self.workspace.run(&format!("check {folder}")).expect(0),
            }
        } else if NOT_RUN.iter().any(|start| body.starts_with(start)) {
            body.lines()
                .filter(|it| head == "sh" && it.starts_with("sockbot "))
                .for_each(|it| assert_parses(shlex::split(&it.replace("$!", "1")).unwrap()));
        } else if head == "lua" {
            for game in ["minecraft", "mir2"] {
                self.workspace.write("example.lua", body).run(&format!("test example.lua -p {game} -d 1m")).expect(0);
            }
        } else if head == "sh" {
            self.run_commands(body);
        } else if head == "text" {
            let plain = |text: &str| pattern("( |[0-9.]+ m?s )+").replace_all(text, " ").into_owned();
            for line in self.readdress(body).lines() {
                assert!(plain(&self.printed).contains(&plain(line)), "no `{line}` in:\n{}", self.printed);
            }
        } else {
            panic!("a `{head}` block would go untested:\n{body}");
        }
    }

    /// Puts in the servers' real addresses, and refuses any other target.
    fn readdress(&self, text: &str) -> String {
        let real = |address: &str| {
            let server = self.servers.iter().find(|it| it.0 == address);
            server.unwrap_or_else(|| panic!("the page starts no server at {address}")).1.clone()
        };
        let targets = pattern("(?:--target| -t|target|sockbot query [^ ]+)[ =]+\"?([^ \"\n]+)");
        targets.captures_iter(text).for_each(|found| drop(real(&found[1])));
        pattern("127[.]0[.]0[.]1[:0-9]*").replace_all(text, |found: &Captures| real(&found[0])).into()
    }

    fn run_commands(&mut self, body: &str) {
        let mut script = self.exports.clone();
        for line in body.lines().map(shorten_command) {
            let code = line.split(" #").next().unwrap().trim_end();
            if let Some(server) = code.strip_prefix("sockbot ").and_then(|it| it.strip_suffix(" &")) {
                let listen = pattern(" --listen ([0-9]+)").captures(server).expect("a server needs --listen PORT");
                let words = self.readdress(&server.replace(&listen[0], ""));
                let (command, flags) = words.split_once(' ').unwrap();
                let (running, address) = self.workspace.listen(command, flags);
                self.servers.push((format!("127.0.0.1:{}", &listen[1]), address, running));
            } else if code.starts_with("cargo ") {
                assert!(include_str!("../../.ci/run").contains(code), "CI does not run `{code}`");
            } else {
                self.exports.extend(code.starts_with("export ").then(|| format!("{code}\n")));
                script += &format!("{}\n", self.readdress(code));
            }
        }
        let mut shell = Command::new("/bin/sh");
        shell.args(["-ec", &script]).current_dir(self.workspace.path("")).stdin(Stdio::null());
        let output = shell.env_clear().env("PATH", self.workspace.path("bin")).output().unwrap();
        self.printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        let code = i32::from(body.ends_with("# exits with 1\n"));
        assert_eq!(output.status.code(), Some(code), "{script}{}", self.printed);
    }
}

#[test]
fn every_example_works() {
    let docs = Path::new(ROOT).join("docs").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let docs = docs.filter(|path| path.extension().is_some_and(|it| it == "md"));
    std::thread::scope(|scope| {
        for path in docs.chain([Path::new(ROOT).join("README.md")]) {
            let name = path.file_name().unwrap().display().to_string();
            let follow = move || drop(Reader::follow(&std::fs::read_to_string(path).unwrap()));
            std::thread::Builder::new().name(name).spawn_scoped(scope, follow).unwrap();
        }
    });
}

#[test]
fn an_example_cannot_slip_by() {
    for page in [
        "```rust\nfn main() {}\n```",
        "```rust one_bot.rs\nfn main() {}\n```",
        "    sockbot demo",
        "```lua unused.lua\nreturn print\n```",
        "```toml game/protocol.toml\nprot = 1\n```",
        "```lua\nreturn function(bot) bot:jion() end\n```",
        "```sh\nsockbot packets --no-such-flag\n```",
        "```sh\nsockbot packets\n```\n```text\nquake\n```",
        "```sh\nsockbot check scripts/wander.lua --target 127.0.0.1:25565\n```",
        "```sh\ntshark -i lo\nsockbot decode a.pcap\n```",
    ] {
        assert!(std::panic::catch_unwind(|| Reader::follow(page)).is_err(), "{page}");
    }
}

#[test]
fn the_cluster_recipes_are_commands_that_parse() {
    let slurm = include_str!("../../scripts/cluster/slurm.sh").replace("\\\n", "");
    let slurm = pattern("\"[$][(][(].*[)][)]\"").replace(&slurm, "0");
    let kubernetes = include_str!("../../scripts/cluster/kubernetes.yaml").replace(',', "").replace("$(START_AT)", "0");
    let mut commands = 0;
    for recipe in [&*slurm, &kubernetes] {
        let code = recipe.lines().filter(|line| !line.starts_with('#'));
        for command in code.filter_map(|line| pattern("sockbot (run|merge) [^>\\]]+").find(line)) {
            assert_parses(shlex::split(command.as_str()).unwrap());
            commands += 1;
        }
    }
    assert_eq!(commands, 3);
}
