//! `sockbot query`

mod hook;
mod output;
mod targets;
mod watch;

use std::io::Write;
use std::path::PathBuf;
use std::rc::Rc;

use bot_core::query::{Options, Query, Report};
use bot_core::{Resolver, games};
use clap::builder::PossibleValuesParser;
use tokio::sync::Semaphore;
use tokio::task::LocalSet;

use crate::scenario::values::Span;
use crate::{Error, Exit};

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_parser = PossibleValuesParser::new(games::QUERIES.iter().map(|kind| kind.name)))]
    kind: String,
    /// The servers; without a port, the SRV record's or the usual one
    #[arg(value_name = "HOST[:PORT]", required_unless_present = "file")]
    targets: Vec<String>,
    /// Read more servers from a file, one a line; `-` is standard input
    #[arg(short, long, visible_alias = "targets")]
    file: Vec<PathBuf>,
    /// Print one JSON object a server, each on a line
    #[arg(long)]
    json: bool,
    /// How long each server is given
    #[arg(long, value_name = "TIME", default_value = "5s", value_parser = positive)]
    timeout: Span,
    /// Ask this DNS server instead of the system's
    #[arg(long, value_name = "IP[:PORT]")]
    resolver: Option<Resolver>,
    #[command(flatten)]
    watching: watch::Flags,
}

fn positive(text: &str) -> Result<Span, String> {
    text.parse().and_then(|span: Span| if span.0.is_zero() { Err("it must be more than 0".into()) } else { Ok(span) })
}

/// Runs as many queries at once as there are sockets for. A timeout starts when its query does.
struct Asker {
    options: Options,
    slots: Semaphore,
}

impl Asker {
    async fn ask(&self, query: &Query) -> Report {
        let _slot = self.slots.acquire().await;
        Box::pin(query.run(&self.options)).await
    }
}

/// Each server gets a task of its own, so that one that floods us takes no more than its share of turns.
pub async fn run(args: Args) -> Result<Exit, Error> {
    LocalSet::new().run_until(ask_all(args)).await
}

async fn ask_all(args: Args) -> Result<Exit, Error> {
    let queries = targets::gather(&args.kind, &args.targets, &args.file)?;
    let options = Options { timeout: args.timeout.0, resolver: args.resolver.unwrap_or_default() };
    let asker = Rc::new(Asker { options, slots: Semaphore::new(bot_core::query::capacity()) });
    if let Some(period) = args.watching.watch {
        return watch::run(queries, asker, period.0, args.watching, args.json).await;
    }
    // Nothing is printed meanwhile, since a slow reader would hold up the queries and time them out.
    let tasks = queries.into_iter().map(|query| {
        let asker = asker.clone();
        tokio::task::spawn_local(async move { asker.ask(&query).await })
    });
    let reports = futures::future::try_join_all(tasks).await.map_err(std::io::Error::other)?;
    let text = if args.json { reports.iter().map(output::json_line).collect() } else { output::table(&reports) };
    std::io::stdout().write_all(text.as_bytes())?;
    Ok(verdict(reports.iter().all(|it| it.online)))
}

fn verdict(all_up: bool) -> Exit {
    if all_up { Exit::Success } else { Exit::VerdictFailed }
}
