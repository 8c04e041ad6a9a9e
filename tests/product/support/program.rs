//! Runs the `sockbot` program as a user would.

use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStderr, Command, Stdio};

use serde_json::Value as Json;
use tempfile::TempDir;

/// A folder to run in, with the repository's scripts at hand through [`script`].
pub struct Workspace(TempDir);

pub fn script(name: &str) -> String {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("scripts").join(name).display().to_string()
}

#[derive(Debug)]
pub struct Finished {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

/// It is killed when dropped.
pub struct Running {
    pub child: Child,
    stderr: BufReader<ChildStderr>,
}

impl Workspace {
    pub fn new() -> Workspace {
        Workspace(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) -> &Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), text).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn json(&self, name: &str) -> Json {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    /// The words are split as a shell would.
    pub fn command(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_sockbot"));
        command.args(shlex::split(&words.replace('\\', "/")).unwrap()).current_dir(self.0.path());
        command
            .env_clear()
            .env("SOCKBOT_PASSWORD", "practice")
            .envs(std::env::var("SystemRoot").map(|it| ("SystemRoot", it)));
        command
    }

    pub fn start(&self, words: &str) -> Running {
        Running::of(self.command(words))
    }

    pub fn run(&self, words: &str) -> Finished {
        self.start(words).finish()
    }

    /// Starts `sockbot serve` on a free port, and returns its address too.
    pub fn serve(&self, words: &str) -> (Running, String) {
        self.listen("serve", words)
    }

    /// Starts `serve` or `proxy` in the same way.
    pub fn listen(&self, command: &str, words: &str) -> (Running, String) {
        let mut server = self.start(&format!("{command} --listen 0 --duration 120s {words}"));
        let address = server.line_with("listening on ").rsplit(' ').next().unwrap().to_owned();
        (server, address)
    }
}

impl Running {
    pub fn of(mut command: Command) -> Running {
        let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        Running { stderr: BufReader::new(child.stderr.take().unwrap()), child }
    }

    /// Reads standard error up to a line that holds `text`.
    pub fn line_with(&mut self, text: &str) -> String {
        let mut seen = Vec::new();
        for line in (&mut self.stderr).lines().map(Result::unwrap) {
            if line.contains(text) {
                return line;
            }
            seen.push(line);
        }
        panic!("no line has `{text}`: {seen:#?}");
    }

    #[cfg(unix)]
    pub fn interrupt(self) -> Finished {
        assert!(Command::new("sh").args(["-c", &format!("kill -INT {}", self.child.id())]).status().unwrap().success());
        self.finish()
    }

    pub fn finish(mut self) -> Finished {
        let (mut stdout, mut stderr, mut pipe) = (String::new(), String::new(), self.child.stdout.take().unwrap());
        std::thread::scope(|scope| {
            scope.spawn(|| pipe.read_to_string(&mut stdout).unwrap());
            self.stderr.read_to_string(&mut stderr).unwrap();
        });
        Finished { code: self.child.wait().unwrap().code().unwrap_or(-1), stdout, stderr }
    }

    /// Also returns the most memory that it was seen to hold, or 0 where the system does not tell.
    ///
    /// The peak that `wait4` reports will not do: Linux starts a child's at its parent's, and this parent holds all the
    /// tests.
    pub fn finish_with_peak_kib(self) -> (Finished, u64) {
        let status = format!("/proc/{}/status", self.child.id());
        let finishing = std::thread::spawn(|| self.finish());
        let mut peak = 0;
        while !finishing.is_finished() {
            let text = std::fs::read_to_string(&status).unwrap_or_default();
            let seen = text.split_once("VmHWM:").and_then(|it| it.1.split_whitespace().next()?.parse().ok());
            peak = seen.unwrap_or(peak);
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
        (finishing.join().unwrap(), peak)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill().and(self.child.wait().map(drop));
    }
}

impl Finished {
    #[track_caller]
    pub fn expect(self, code: i32) -> Finished {
        assert_eq!(self.code, code, "{}{}", self.stdout, self.stderr);
        self
    }

    /// Asserts the exit code, and that exactly one error was reported, which holds `text`.
    #[track_caller]
    pub fn expect_error(self, code: i32, text: &str) -> Finished {
        let errors: Vec<_> = self.stderr.lines().filter(|line| line.starts_with("error: ")).collect();
        assert!(errors.len() == 1 && errors[0].contains(text), "wanted one error with `{text}`:\n{}", self.stderr);
        self.expect(code)
    }
}

/// Runs a short demo and checks that every bot joined, moved and heard the others.
pub fn assert_demo_plays(protocol: &str) {
    let workspace = Workspace::new();
    workspace
        .run(&format!(
            "demo --protocol {protocol} --bots 10 --duration 6s --set radius=2 --set chat_every=2 --summary s.json"
        ))
        .expect(0);
    let summary = workspace.json("s.json");
    assert_eq!(
        summary["bots"],
        serde_json::json!({"started": 10, "joined": 10, "online_peak": 10, "failed": 0}),
        "{protocol}"
    );
    for counter in ["moves", "chats_sent", "chats_heard"] {
        assert!(summary["counters"][counter].as_u64() > Some(0), "{protocol}: {}", summary["counters"]);
    }
    assert_eq!(summary["undecodable"], serde_json::json!({}), "{protocol}");
}
