//! The result of a run, and the forms it is given in.

mod html;
mod junit;
mod merge;
mod run_info;
mod summary;
pub mod text;
mod timeline;
mod totals;
mod verdict;

use std::io::Write;
use std::path::PathBuf;

use bot_core::Shard;
pub use merge::merge;
pub use run_info::RunInfo;
pub use summary::{KneeResult, Summary};
pub use timeline::Timeline;
pub use totals::Totals;
pub use verdict::{Judged, Verdict, generator_warnings};

use crate::{Error, Exit, files};

#[derive(clap::Args)]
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

impl Outputs {
    pub fn for_shard(mut self, shard: Shard) -> Outputs {
        for path in [&mut self.summary, &mut self.report, &mut self.junit].into_iter().flatten() {
            *path = crate::scenario::shard::name_file(path, shard);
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

    pub fn shows_timeline(&self) -> bool {
        self.summary.is_some() || self.report.is_some()
    }

    pub fn check(&self) -> Result<(), Error> {
        self.files().try_for_each(|(path, _)| files::check_writable(path))
    }

    /// Writes every form that can be written, even if one cannot.
    pub fn deliver(&self, summary: &Summary) -> Result<Exit, Error> {
        let written: Vec<_> =
            self.files().map(|(path, render)| files::write_whole(path, render(summary).as_bytes())).collect();
        let printed = std::io::stdout().write_all(text::render(summary).as_bytes());
        written.into_iter().collect::<Result<(), _>>()?;
        printed?;
        Ok(match (summary.run.interrupted, summary.passed) {
            (true, _) => Exit::Interrupted,
            (_, true) => Exit::Success,
            _ => Exit::VerdictFailed,
        })
    }
}
