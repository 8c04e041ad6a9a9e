//! Reads lines on a thread of its own: with editing and history at a terminal, and as they come from a pipe.

use std::io::IsTerminal;
use std::sync::mpsc;

use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::{CompletionType, Config, Editor, ExternalPrinter};
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

use super::completion::Names;
use crate::{Error, console};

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
}

impl Keyboard {
    pub fn open(names: Names) -> Result<Keyboard, Error> {
        let failed = |error| Error::Usage(format!("cannot use the terminal: {error}"));
        let config =
            Config::builder().auto_add_history(true).history_ignore_space(true).completion_type(CompletionType::List);
        let config = config.max_history_size(HISTORY_LENGTH).map_err(failed)?.build();
        let mut editor = Editor::<Names, FileHistory>::with_config(config).map_err(failed)?;
        editor.set_helper(Some(names));
        let is_terminal = std::io::stdin().is_terminal();
        let history = std::env::home_dir().filter(|_| is_terminal).map(|home| home.join(HISTORY_FILE));
        // There may be none yet, or a home that cannot be written.
        history.iter().for_each(|file| drop(editor.load_history(file)));
        let printer = editor.create_external_printer().ok().map(|mut printer| {
            let (lines, unprinted) = mpsc::sync_channel(MAX_UNPRINTED);
            console::divert(Some(lines));
            std::thread::spawn(move || unprinted.into_iter().for_each(|line| drop(printer.print(line + "\n"))))
        });
        let ((prompts, asked), (answers, typed)) = (mpsc::channel(), unbounded_channel());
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
                history.iter().for_each(|file| drop(editor.append_history(file)));
                let _ = answers.send(typed);
            }
        });
        Ok(Keyboard { prompts, typed, is_reading: false, is_terminal, printer })
    }

    pub async fn read(&mut self, is_continued: bool) -> Typed {
        if !std::mem::replace(&mut self.is_reading, true) {
            let _ = self.prompts.send(if is_continued { ">> " } else { "> " });
        }
        let typed = self.typed.recv().await.unwrap_or(Typed::End);
        self.is_reading = false;
        typed
    }

    /// The editor gives the terminal back only when its line has ended.
    pub async fn close(&mut self) {
        if self.is_reading && self.is_terminal {
            console::log("The bot has ended. Press Enter to leave.");
            self.read(false).await;
        }
        console::divert(None);
        // It can be stuck on a line that it handed over just as the editor finished.
        let printer = self.printer.take().map(|printer| tokio::task::spawn_blocking(|| printer.join()));
        if let Some(printer) = printer {
            let _ = tokio::time::timeout(std::time::Duration::from_secs(1), printer).await;
        }
    }
}
