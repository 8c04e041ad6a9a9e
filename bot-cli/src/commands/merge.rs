//! `sockbot merge`

use std::path::PathBuf;

use bot_core::Shard;

use crate::results::{Outputs, Summary, merge};
use crate::scenario::Threshold;
use crate::{Error, Exit};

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
    let read = |path: &PathBuf| Ok((path.display().to_string(), Summary::read(path)?));
    let shards = args.summaries.iter().map(read).collect::<Result<Vec<_>, Error>>()?;
    args.outputs.for_shard(Shard::WHOLE).deliver(&merge(shards, args.threshold).map_err(Error::Usage)?)
}
