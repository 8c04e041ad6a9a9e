//! `sockbot compare`

use std::io::Write;
use std::path::PathBuf;

use crate::results::compare::{Comparison, Conclusion, Settings, Tolerance, markdown, page, read, terminal};
use crate::scenario::values::Span;
use crate::{Error, Exit, files};

#[derive(clap::Args)]
#[command(
    after_help = "Exit codes: 0 no regression was found; 1 a regression; 2 bad usage, or a file that is no summary."
)]
pub struct Args {
    /// The --summary file of the run to compare against
    #[arg(value_name = "BASE.json")]
    base: PathBuf,
    /// That of the run to judge
    #[arg(value_name = "NEW.json")]
    new: PathBuf,
    /// How much worse a figure may be
    #[arg(long, value_name = "PERCENT", default_value = "10%")]
    tolerance: Tolerance,
    /// The change in a time that never counts [default: how late sockbot's own timers ran]
    #[arg(long, value_name = "TIME")]
    floor: Option<Span>,
    /// Write the comparison as Markdown, for a pull request
    #[arg(long, value_name = "FILE.md")]
    markdown: Option<PathBuf>,
    /// Write a page with both runs on each chart, in one file
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<Exit, Error> {
    let inputs = [&args.base, &args.new];
    for output in args.markdown.iter().chain(&args.report) {
        if inputs.iter().any(|input| files::is_same_file(input, output)) {
            return Err(Error::Usage(format!("{} is to be compared, so it cannot be written", output.display())));
        }
        // If this comparison fails, a job must not post the one before it.
        files::discard_result(output);
    }
    let base = read(&args.base)?;
    let new = read(&args.new)?;
    if !base.run.has_started() {
        let why = base.problems.join("; ");
        return Err(Error::Usage(format!("{} has nothing to compare against: {why}", args.base.display())));
    }
    let settings = Settings { tolerance: args.tolerance, floor: args.floor.map(|Span(time)| time) };
    let comparison = Comparison::new([&base, &new], inputs.map(|path| path.display().to_string()), settings);

    let write = |path: &Option<PathBuf>, render: fn(&Comparison) -> String| {
        path.as_ref().map_or(Ok(()), |path| files::write_whole(path, render(&comparison).as_bytes()))
    };
    // Every form that can be given is, even if one cannot.
    let written = write(&args.markdown, markdown::render).and(write(&args.report, page::render));
    let printed = std::io::stdout().write_all(terminal::render(&comparison).as_bytes());
    written?;
    printed?;
    Ok(if comparison.conclusion == Conclusion::Regression { Exit::VerdictFailed } else { Exit::Success })
}
