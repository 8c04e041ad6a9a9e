//! Reads lines on a thread of its own: with editing and history at a terminal, and as they come from a pipe.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::sync::{Arc, mpsc};

use bot_packets::Secrets;
use rustyline::error::ReadlineError;
use rustyline::history::{FileHistory, History};
use rustyline::{CompletionType, Config, Editor, ExternalPrinter};
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

use super::completion::Names;
use crate::{Error, console, owner_only};

const HISTORY_FILE: &str = ".sockbot_history";
const HISTORY_LENGTH: usize = 1000;
/// A terminal that falls this far behind misses lines, so that the bot never waits for it.
const MAX_UNPRINTED: usize = 10_000;

pub enum Typed {
    Line(String),
    /// Ctrl-C.
    Cancel,
    End,
}

pub struct Keyboard {
    prompts: mpsc::Sender<&'static str>,
    typed: UnboundedReceiver<Typed>,
    is_reading: bool,
    is_terminal: bool,
    /// Writes above the line that is being typed.
    printer: Option<std::thread::JoinHandle<()>>,
    history: Option<HistoryFile>,
}

/// What later sessions can recall. This session's editor keeps the lines as they were typed.
struct HistoryFile {
    path: PathBuf,
    config: Config,
    secrets: Arc<Secrets>,
    /// Lines wait here until their statement has run, since only then is a value that it sends known to be a secret.
    unsaved: Vec<String>,
}

impl HistoryFile {
    fn save(&mut self) -> rustyline::Result<()> {
        let mut history = FileHistory::with_config(&self.config);
        for line in self.unsaved.drain(..) {
            history.add(&self.secrets.mask_text(&line))?;
        }
        history.append(&self.path)?;
        Ok(owner_only::restrict(&self.path)?)
    }
}

impl Keyboard {
    pub fn open(names: Names, secrets: Arc<Secrets>) -> Result<Keyboard, Error> {
        let failed = |error| Error::Usage(format!("cannot use the terminal: {error}"));
        let config =
            Config::builder().auto_add_history(true).history_ignore_space(true).completion_type(CompletionType::List);
        let config = config.max_history_size(HISTORY_LENGTH).map_err(failed)?.build();
        let mut editor = Editor::<Names, FileHistory>::with_config(config.clone()).map_err(failed)?;
        editor.set_helper(Some(names));
        let is_terminal = std::io::stdin().is_terminal();
        let history = std::env::home_dir().filter(|_| is_terminal).map(|home| {
            let path = home.join(HISTORY_FILE);
            // There may be none yet.
            let _ = editor.load_history(&path);
            HistoryFile { path, config, secrets, unsaved: Vec::new() }
        });
        let printer = editor.create_external_printer().ok().map(|mut printer| {
            let (lines, unprinted) = mpsc::sync_channel(MAX_UNPRINTED);
            console::divert(Some(lines));
            std::thread::spawn(move || {
                for line in unprinted {
                    let _ = printer.print(line + "\n");
                }
            })
        });
        let (prompts, asked) = mpsc::channel();
        let (answers, typed) = unbounded_channel();
        std::thread::spawn(move || {
            for prompt in asked {
                let typed = match editor.readline(if is_terminal { prompt } else { "" }) {
                    Ok(line) => Typed::Line(line),
                    Err(ReadlineError::Interrupted) => Typed::Cancel,
                    Err(ReadlineError::Eof) => Typed::End,
                    Err(error) => {
                        console::error(&format!("cannot read a line: {error}"));
                        Typed::End
                    }
                };
                let _ = answers.send(typed);
            }
        });
        Ok(Keyboard { prompts, typed, is_reading: false, is_terminal, printer, history })
    }

    pub async fn read(&mut self, is_continued: bool) -> Typed {
        if !is_continued {
            self.save_history();
        }
        if !std::mem::replace(&mut self.is_reading, true) {
            let _ = self.prompts.send(if is_continued { ">> " } else { "> " });
        }
        let typed = self.typed.recv().await.unwrap_or(Typed::End);
        self.is_reading = false;
        if let (Some(history), Typed::Line(line)) = (&mut self.history, &typed) {
            history.unsaved.push(line.clone());
        }
        typed
    }

    fn save_history(&mut self) {
        if let Some(history) = &mut self.history {
            // The home folder may not be writable.
            let _ = history.save();
        }
    }

    /// The editor gives the terminal back only when its line has ended.
    pub async fn close(&mut self) {
        if self.is_reading && self.is_terminal {
            console::log("The bot has ended. Press Enter to leave.");
            self.read(false).await;
        }
        self.save_history();
        console::divert(None);
        // It can be stuck on a line that it handed over just as the editor finished.
        let printer = self.printer.take().map(|printer| tokio::task::spawn_blocking(|| printer.join()));
        if let Some(printer) = printer {
            let _ = tokio::time::timeout(std::time::Duration::from_secs(1), printer).await;
        }
    }
}

#[cfg(unix)]
#[test]
fn the_history_file_is_masked_and_its_owners_alone() {
    use std::os::unix::fs::PermissionsExt;

    let home = tempfile::tempdir().unwrap();
    let path = home.path().join("history");
    let mut history = HistoryFile { path, config: Config::default(), secrets: Arc::default(), unsaved: Vec::new() };
    history.unsaved.push("x = 1".into());
    history.save().unwrap();
    std::fs::set_permissions(&history.path, PermissionsExt::from_mode(0o644)).unwrap();
    history.unsaved.push("bot:say('/login hunter2')".into());
    history.secrets.add("hunter2");
    history.save().unwrap();
    assert!(std::fs::read_to_string(&history.path).unwrap().ends_with("x = 1\nbot:say('/login *******')\n"));
    assert_eq!(history.path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
}
