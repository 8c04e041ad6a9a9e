//! `sockbot merge`

use std::path::{Path, PathBuf};

use bot_core::Shard;
use bot_core::verdict::Threshold;

use crate::results::{Delivery, Outputs, Summary, merge};
use crate::{Error, Exit, files};

#[derive(clap::Args)]
pub struct Args {
    /// The --summary file of every shard
    #[arg(required = true)]
    summaries: Vec<PathBuf>,
    /// A rule to judge besides the run's own
    #[arg(long, value_name = "RULE")]
    threshold: Vec<Threshold>,
    #[command(flatten)]
    outputs: Outputs,
}

pub fn run(args: Args) -> Result<Exit, Error> {
    let outputs = args.outputs.for_shard(Shard::WHOLE);
    let is_in_place = outputs.summary_file().is_some_and(|output| is_needed(output, &args.summaries));
    let mut delivery = if is_in_place { outputs.begin_in_place()? } else { outputs.begin(Ok(Shard::WHOLE))? };
    let outcome = merge_files(&args.summaries, args.threshold, &mut delivery);
    delivery.end(outcome)
}

/// Whether `output` holds measurements that are to be merged. An earlier merge that `*.json` has caught does not.
fn is_needed(output: &Path, inputs: &[PathBuf]) -> bool {
    let is_earlier_merge = || inputs.len() > 1 && Summary::read(output).is_ok_and(|it| it.run.shard == Shard::WHOLE);
    inputs.iter().any(|input| files::is_same_file(input, output)) && !is_earlier_merge()
}

fn merge_files(paths: &[PathBuf], thresholds: Vec<Threshold>, delivery: &mut Delivery) -> Result<Exit, Error> {
    let read = |path: &PathBuf| Ok((path.display().to_string(), Summary::read(path)?));
    let shards = paths.iter().map(read).collect::<Result<Vec<_>, Error>>()?;
    match delivery.deliver(&merge(shards, thresholds).map_err(Error::Usage)?)? {
        // It was a shard that was interrupted, not this command.
        Exit::Interrupted => Ok(Exit::VerdictFailed),
        exit => Ok(exit),
    }
}
