//! The files that a result goes to. From the moment a command starts, none of them says "passed" until that is so.

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};

use bot_core::verdict::Verdict;
use bot_core::{SetupError, Shard};

use super::{RunInfo, Summary, Totals, html, junit, text};
use crate::scenario::shard;
use crate::{Error, Exit, files};

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Results")]
pub struct Outputs {
    /// Write the result as JSON; in these names, {shard} is the shard's number
    #[arg(long, value_name = "FILE.json")]
    summary: Option<PathBuf>,
    /// Write a report with charts, in one file
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Write the thresholds and checks as JUnit XML
    #[arg(long, value_name = "FILE.xml")]
    junit: Option<PathBuf>,
}

/// The outputs of a command that has begun.
pub struct Delivery {
    outputs: Outputs,
    shard: Shard,
    /// The summary's file is one of the command's inputs, so only a real result may replace it.
    spares_summary: bool,
    has_delivered: bool,
}

impl Outputs {
    pub fn for_shard(mut self, shard: Shard) -> Outputs {
        for path in [&mut self.summary, &mut self.report, &mut self.junit].into_iter().flatten() {
            *path = shard::name_file(path, shard);
        }
        self
    }

    fn files(&self) -> impl Iterator<Item = (&PathBuf, fn(&Summary) -> String)> {
        let renderers: [fn(&Summary) -> String; 3] = [Summary::to_json, html::render, junit::render];
        [&self.summary, &self.report, &self.junit]
            .into_iter()
            .zip(renderers)
            .filter_map(|(path, render)| Some((path.as_ref()?, render)))
    }

    pub fn summary_file(&self) -> Option<&Path> {
        self.summary.as_deref()
    }

    pub fn check(&self) -> Result<(), Error> {
        self.files().try_for_each(|(path, _)| files::check_writable(path))
    }

    fn discard_earlier(&self) {
        for (path, _) in self.files() {
            files::discard_result(path);
        }
    }

    /// Writes every form that can be written, even if one cannot.
    fn write(&self, summary: &Summary) -> Result<(), Error> {
        let written: Vec<_> =
            self.files().map(|(path, render)| files::write_whole(path, render(summary).as_bytes())).collect();
        written.into_iter().collect()
    }

    /// Removes the results of an earlier run, so that they do not outlive this one however it ends.
    pub fn begin(self, shard: Result<Shard, Error>) -> Result<Delivery, Error> {
        let shard = shard.inspect_err(|_| self.discard_earlier())?;
        Delivery { outputs: self.for_shard(shard), shard, spares_summary: false, has_delivered: false }.begin()
    }

    /// [`Outputs::begin`] for a merge that is to write its summary over one that it reads.
    pub fn begin_in_place(self) -> Result<Delivery, Error> {
        Delivery { outputs: self, shard: Shard::WHOLE, spares_summary: true, has_delivered: false }.begin()
    }
}

impl Delivery {
    fn expendable(&self) -> Outputs {
        Outputs { summary: self.outputs.summary.clone().filter(|_| !self.spares_summary), ..self.outputs.clone() }
    }

    fn begin(self) -> Result<Delivery, Error> {
        self.expendable().discard_earlier();
        self.outputs.check()?;
        Ok(self)
    }

    /// Whether any file shows the run over time.
    pub fn shows_history(&self) -> bool {
        self.outputs.summary.is_some() || self.outputs.report.is_some()
    }

    /// Writes the files and prints the result. The mistake that stopped a run is returned only after that.
    pub fn deliver(&mut self, summary: &Summary) -> Result<Exit, Error> {
        self.has_delivered = true;
        let written = self.outputs.write(summary);
        // A script that stops the run before anything is measured needs its message, and no empty tables.
        let is_blank = summary.run.error.is_some() && summary.bots.started == 0;
        let printed = if is_blank { Ok(()) } else { std::io::stdout().write_all(text::render(summary).as_bytes()) };
        if let Some(mistake) = &summary.run.error {
            if let Err(unwritten) = written {
                unwritten.report();
            }
            return Err(SetupError::Script(mistake.clone()).into());
        }
        written?;
        if summary.run.interrupted {
            // The terminal may be gone.
            return Ok(Exit::Interrupted);
        }
        printed?;
        Ok(if summary.passed { Exit::Success } else { Exit::VerdictFailed })
    }

    /// Passes the command's outcome on. If it has no result, the files say why.
    pub fn end(self, outcome: Result<Exit, Error>) -> Result<Exit, Error> {
        if !self.has_delivered {
            let run = RunInfo::unstarted(self.shard, outcome.as_ref().err().map(Error::to_string));
            // The earlier results are gone either way, and the first error is the one to show.
            let _ = self.expendable().write(&Summary::new(run, Totals::default(), Verdict::default(), None));
        }
        outcome
    }
}

/// Removes the earlier results named in a command line that could not be parsed, as after a typo in a threshold.
pub fn discard_named_in(arguments: &[OsString]) {
    let words: Vec<_> = arguments.iter().map(|argument| argument.to_string_lossy()).collect();
    let command = words.iter().find(|word| !word.starts_with('-'));
    if !command.is_some_and(|command| ["run", "test", "demo", "merge"].contains(&&**command)) {
        return;
    }
    let value_of = |flag: &str| {
        let separate = words.windows(2).find(|pair| pair[0] == flag).map(|pair| &*pair[1]);
        separate.or_else(|| words.iter().find_map(|word| word.strip_prefix(flag)?.strip_prefix('=')))
    };
    // In `merge --summary *.json`, the first shard has been taken for the output.
    let is_a_shards = |path: &PathBuf| Summary::read(path).is_ok_and(|summary| summary.run.shard != Shard::WHOLE);
    let is_merge = command.is_some_and(|command| command == "merge");
    let outputs = Outputs {
        summary: value_of("--summary").map(PathBuf::from).filter(|path| !(is_merge && is_a_shards(path))),
        report: value_of("--report").map(PathBuf::from),
        junit: value_of("--junit").map(PathBuf::from),
    };
    let given = value_of("--shard").map(str::parse).transpose().map_err(Error::Usage);
    match given.and_then(shard::given_or_scheduled) {
        Ok(shard) => outputs.for_shard(shard).discard_earlier(),
        Err(_) => outputs.discard_earlier(),
    }
}
