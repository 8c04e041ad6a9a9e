//! `sockbot query --watch`: asks again and again, and tells what changes.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::io::Write;
use std::rc::Rc;
use std::time::{Duration, SystemTime};

use bot_core::query::{Query, Report, Status};
use bot_core::text::printable;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::MissedTickBehavior;

use super::{Asker, hook, output, positive, verdict};
use crate::scenario::values::Span;
use crate::{Error, Exit, live};

#[derive(clap::Args)]
#[command(next_help_heading = "Watching")]
#[group(id = "watching")]
pub struct Flags {
    /// Ask again this often, and print what changes
    #[arg(long, value_name = "TIME", value_parser = positive)]
    pub watch: Option<Span>,
    /// A server is down after this many failures in a row
    #[arg(long, value_name = "N", requires = "watch", default_value = "3", value_parser = clap::value_parser!(u32).range(1..))]
    failures: u32,
    /// A shell command to run once when a server is down; SOCKBOT_TARGET and other variables say which and why
    #[arg(long, value_name = "COMMAND", requires = "watch")]
    on_down: Option<String>,
    /// A shell command to run once when a server that was down answers again
    #[arg(long, value_name = "COMMAND", requires = "watch")]
    on_up: Option<String>,
    /// Stop after this long [default: at Ctrl-C]
    #[arg(short, long, value_name = "TIME", requires = "watch")]
    duration: Option<Span>,
}

/// What is known of one server.
#[derive(Default)]
struct Watched {
    /// Its last answer, kept while it is down.
    status: Option<Status>,
    failures: u32,
    is_down: bool,
}

#[derive(Debug, PartialEq)]
enum News {
    FirstAnswer,
    Down,
    BackUp,
    Changed(Vec<String>),
}

impl Watched {
    fn is_up(&self) -> bool {
        self.status.is_some() && !self.is_down
    }

    fn learn(&mut self, report: &Report, limit: u32) -> Option<News> {
        if !report.online {
            self.failures = self.failures.saturating_add(1);
            return (self.failures >= limit && !std::mem::replace(&mut self.is_down, true)).then_some(News::Down);
        }
        self.failures = 0;
        match (std::mem::take(&mut self.is_down), self.status.replace(report.status.clone())) {
            (true, _) => Some(News::BackUp),
            (false, None) => Some(News::FirstAnswer),
            (false, Some(old)) => Some(changes(&old, &report.status)).filter(|it| !it.is_empty()).map(News::Changed),
        }
    }
}

fn changes(old: &Status, new: &Status) -> Vec<String> {
    let texts = [("name", &old.name, &new.name), ("map", &old.map, &new.map), ("version", &old.version, &new.version)];
    let changed = texts.into_iter().filter(|(_, old, new)| old != new);
    let mut changes: Vec<_> =
        changed.map(|(what, old, new)| format!("{what} {} -> {}", output::cell(old), output::cell(new))).collect();
    if (old.players, old.max_players) != (new.players, new.max_players) {
        changes.push(format!("players {} -> {}", output::players(old), output::players(new)));
    }
    // A list that is shorter than the count is a sample, and changes by chance.
    if [old, new].iter().all(|it| it.players.is_some_and(|count| it.player_names.len() as i64 >= count)) {
        let [old, new] = [old, new].map(|it| it.player_names.iter().map(|name| name.trim()).collect::<BTreeSet<_>>());
        changes.extend(new.difference(&old).map(|name| format!("{} joined", printable(name))));
        changes.extend(old.difference(&new).map(|name| format!("{} left", printable(name))));
    }
    changes
}

fn describe(news: &News, report: &Report, as_json: bool) -> String {
    #[derive(serde::Serialize)]
    struct Line<'a> {
        time: &'a str,
        event: &'a str,
        #[serde(flatten)]
        report: &'a Report,
    }
    let time = humantime::format_rfc3339_seconds(SystemTime::now()).to_string();
    let about = output::name_or_error(report);
    let (event, details) = match news {
        News::FirstAnswer | News::BackUp => ("up", format!("players {}, {about}", output::players(&report.status))),
        News::Down => ("down", about),
        News::Changed(changes) => ("changed", changes.join(", ")),
    };
    if as_json {
        output::json_line(&Line { time: &time, event, report })
    } else {
        format!("{time}  {}  {event}: {details}\n", report.target)
    }
}

/// What the servers' tasks share.
struct Watch {
    asker: Rc<Asker>,
    period: Duration,
    flags: Flags,
    as_json: bool,
    lines: mpsc::Sender<String>,
    /// How many servers have answered and are not down.
    up: Cell<usize>,
}

impl Watch {
    /// Each server keeps its own pace, so one that is silent delays no other.
    async fn follow(self: Rc<Watch>, query: Query) {
        let mut ticks = tokio::time::interval(self.period);
        let mut watched = Watched::default();
        let flags = &self.flags;
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            ticks.tick().await;
            let report = self.asker.ask(&query).await;
            let was_up = watched.is_up();
            let news = watched.learn(&report, flags.failures);
            self.up.update(|up| up + usize::from(watched.is_up()) - usize::from(was_up));
            let status = watched.status.as_ref().unwrap_or(&report.status);
            match (&news, &flags.on_down, &flags.on_up) {
                (Some(News::Down), Some(command), _) => hook::start(command, "down", &report, status),
                (Some(News::BackUp), _, Some(command)) => hook::start(command, "up", &report, status),
                _ => {}
            }
            if let Some(news) = news {
                let _ = self.lines.send(describe(&news, &report, self.as_json)).await;
            } else if let Some(error) = report.error.filter(|_| !watched.is_down) {
                let count = watched.failures;
                let limit = flags.failures;
                tracing::info!("{}: failure {count} of {limit}: {}", report.target, printable(&error));
            }
        }
    }
}

pub async fn run(
    queries: Vec<Query>,
    asker: Rc<Asker>,
    period: Duration,
    flags: Flags,
    as_json: bool,
) -> Result<Exit, Error> {
    let mut interrupts = live::Interrupts::listen()?;
    let duration = flags.duration;
    let count = queries.len();
    // A reader that stalls must not stall the queries in flight, or healthy servers would time out and be restarted.
    let (lines, mut unwritten) = mpsc::channel::<String>(1024);
    let mut writer = tokio::task::spawn_blocking(move || {
        std::iter::from_fn(|| unwritten.blocking_recv())
            .try_for_each(|line| std::io::stdout().write_all(line.as_bytes()))
    });
    let watch = Rc::new(Watch { asker, period, flags, as_json, lines, up: Cell::new(0) });
    let mut tasks = JoinSet::new();
    for query in queries {
        tasks.spawn_local(watch.clone().follow(query));
    }
    let exit = tokio::select! {
        () = tokio::time::sleep(duration.unwrap_or_default().0), if duration.is_some() => verdict(watch.up.get() == count),
        () = interrupts.next() => Exit::Interrupted,
        written = &mut writer => return Ok(written.map_err(std::io::Error::other)?.map(|()| Exit::Success)?),
    };
    drop((watch, tasks));
    interrupts.or_exit(writer).await.map_err(std::io::Error::other)??;
    Ok(exit)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn report(online: bool, status: Status) -> Report {
        Report { target: "a".into(), online, status, error: None, cause: None }
    }

    #[test]
    fn a_change_of_state_is_told_once_and_only_after_failures_in_a_row() {
        for (answers, told) in [("+--+--+", "F......"), ("+-----++---", "F..D..U...D"), ("----+", "..D.U")] {
            let mut watched = Watched::default();
            let letter = |answer| match watched.learn(&report(answer == '+', Status::default()), 3) {
                Some(News::FirstAnswer) => 'F',
                Some(News::Down) => 'D',
                Some(News::BackUp) => 'U',
                Some(News::Changed(_)) => 'C',
                None => '.',
            };
            assert_eq!(answers.chars().map(letter).collect::<String>(), told);
        }
    }

    #[test]
    fn names_are_compared_only_if_the_list_is_whole() {
        let with = |players, names: [&str; 2]| Status {
            players: Some(players),
            player_names: names.map(String::from).into(),
            ..Status::default()
        };
        assert_eq!(changes(&with(2, ["a", "b"]), &with(2, ["c", "a"])), ["c joined", "b left"]);
        assert_eq!(changes(&with(20, ["a", "b"]), &with(21, ["c", "d"])), ["players 20/? -> 21/?"]);
    }
}
