//! `chat_echo`: pairs each line that a bot has said with the server's echo of it.
//!
//! Chat has no sequence numbers. When a bot has several lines of the same text open, an echo may belong to the oldest,
//! on a slow server, or to a newer one, if a line was lost. Such echoes are kept until later ones show which it is.

use std::time::{Duration, Instant};

use crate::DEFAULT_TIMEOUT;
use crate::{Attempt, Doubt, Link};

const TIMING: &str = "chat_echo";
/// A line that has not come back by then has failed.
const TIMEOUT: Duration = DEFAULT_TIMEOUT;
/// Beyond this many, the oldest line is counted as unanswered.
const MAX_OPEN_LINES: usize = 1024;
/// How much the delay of a steady server varies: a game tick, and a little more.
const JITTER: Duration = Duration::from_millis(60);
/// Servers drop a line now and then. So many in a row from one bot, or from all of a thread's, are more than that.
const OWN_LINES_IN_A_ROW: u32 = 3;
const THREAD_LINES_IN_A_ROW: u32 = 2;

struct Line {
    text: Box<str>,
    left_at: Instant,
    attempt: Attempt,
    /// When its echo came if no line was lost, while that is in doubt.
    heard_at: Option<Instant>,
}

#[derive(Default)]
pub(super) struct Echoes {
    /// Oldest first.
    lines: Vec<Line>,
    /// How long the last echo took.
    usual: Option<Duration>,
    /// When the newest line that has come back left.
    newest_echoed: Option<Instant>,
    /// How many lines have left since the last echo, and when the first of them did.
    unechoed: u32,
    unechoed_since: Option<Instant>,
}

fn is_word_part(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// Whether `name` stands in `text` as a word of its own, so that `bot1` is not found in `bot10`.
fn mentions(text: &str, name: &str) -> bool {
    let text = text.to_lowercase();
    let name = name.to_lowercase();
    text.match_indices(&name)
        .any(|(at, _)| !text[..at].ends_with(is_word_part) && !text[at + name.len()..].starts_with(is_word_part))
}

/// Whether a chat event is this player saying `said`. A line that names nobody at all may be.
fn is_echo(heard: &str, sender: Option<&str>, said: &str, name: &str) -> bool {
    let Some(before) = heard.strip_suffix(said).filter(|before| !before.ends_with(is_word_part)) else { return false };
    match sender {
        Some(sender) => mentions(sender, name),
        None => !before.contains(is_word_part) || mentions(heard, name),
    }
}

impl Echoes {
    pub fn is_waiting(&self) -> bool {
        !self.lines.is_empty()
    }

    pub fn said(&mut self, text: &str, link: &Link) {
        if self.lines.len() >= MAX_OPEN_LINES {
            self.lines.remove(0);
        }
        let attempt = link.attempt(TIMING);
        let left_at = attempt.began();
        self.unechoed += 1;
        self.unechoed_since.get_or_insert(left_at);
        self.lines.reserve_exact(1);
        self.lines.push(Line { text: text.trim_end().into(), left_at, attempt, heard_at: None });
    }

    /// Returns whether it is the echo of a line.
    pub fn heard(&mut self, text: &str, sender: Option<&str>, link: &Link) -> bool {
        let heard = text.trim_end();
        let now = link.now();
        let fits = |line: &&mut Line| line.heard_at.is_none() && is_echo(heard, sender, &line.text, link.character());
        // "good night" is not the echo of "night". Among equal texts this finds the oldest.
        let Some(line) = self.lines.iter_mut().rev().filter(fits).max_by_key(|line| line.text.len()) else {
            return false;
        };
        line.heard_at = Some(now);
        let text = line.text.clone();
        self.forget_silence();
        self.pair(&text, now, false);
        true
    }

    /// The server has shown that it still reads the bot's lines.
    pub fn forget_silence(&mut self) {
        self.unechoed = 0;
        self.unechoed_since = None;
    }

    /// Counts the echoes of this text, if it is clear by now which lines they belong to or if it `must` be decided.
    fn pair(&mut self, text: &str, now: Instant, must: bool) {
        let same = || self.lines.iter().filter(|line| *line.text == *text);
        let left: Vec<Instant> = same().map(|line| line.left_at).collect();
        let heard: Vec<Instant> = same().filter_map(|line| line.heard_at).collect();
        let in_order: Vec<usize> = (0..heard.len()).collect();
        let owners = match steady_owners(&left, &heard, self.usual).filter(|steady| *steady != in_order) {
            None => in_order,
            Some(steady) if is_next_overdue(&left, &heard, now) => steady,
            Some(_) if !must => return,
            // Nothing has told them apart. A delay that was usual before is likelier than a jump by whole intervals.
            Some(steady) if self.usual.is_some() => steady,
            Some(_) => in_order,
        };
        let Some(&last_owner) = owners.last() else { return };
        let settled = self.lines.extract_if(.., |line| *line.text == *text).take(last_owner + 1);
        for (index, line) in settled.enumerate() {
            match owners.binary_search(&index) {
                Ok(echo) => {
                    self.usual = Some(line.attempt.answered_at(heard[echo]));
                    self.newest_echoed = self.newest_echoed.max(Some(line.left_at));
                }
                Err(_) => line.attempt.lost(),
            }
        }
    }

    /// When [`Echoes::expire`] is next due.
    pub fn deadline(&self) -> Option<Instant> {
        self.lines.first().map(|line| line.left_at + TIMEOUT)
    }

    pub fn expire(&mut self, now: Instant) {
        while self.deadline().is_some_and(|deadline| deadline <= now) {
            if self.lines[0].heard_at.is_some() {
                self.pair(&self.lines[0].text.clone(), now, true);
                continue;
            }
            let line = self.lines.remove(0);
            if self.newest_echoed > Some(line.left_at) {
                line.attempt.lost();
            } else {
                line.attempt.failed();
            }
        }
    }

    /// The bot listens no longer. A line that later ones overtook well before now is lost, and the rest unanswered.
    pub fn close(mut self, now: Instant) {
        while let Some(line) = self.lines.iter().find(|line| line.heard_at.is_some()) {
            self.pair(&line.text.clone(), now, true);
        }
        let enough = 2 * self.usual.unwrap_or_default() + JITTER;
        for line in self.lines {
            if self.newest_echoed > Some(line.left_at) && line.left_at + enough < now {
                line.attempt.lost();
            }
        }
    }

    /// A server need not echo at all, so only one that has done so before is doubted.
    pub fn doubt(&self, link: &Link) -> Option<Doubt> {
        let own_since = self.unechoed_since?;
        let history = link.worker.open_attempts().history(TIMING)?.clone();
        let since = match history.waiting_since {
            _ if self.unechoed >= OWN_LINES_IN_A_ROW => own_since,
            Some(since) if history.begun_since_answer >= THREAD_LINES_IN_A_ROW => since.max(own_since),
            _ => return None,
        };
        Doubt::about(&history, since, &link.worker.setup.ruled)
    }
}

/// For each echo, its line if the delay has stayed as it was and the lines between were lost. `None` if that cannot be.
fn steady_owners(left: &[Instant], heard: &[Instant], usual: Option<Duration>) -> Option<Vec<usize>> {
    let (&first_echo, &newest) = heard.first().zip(left.last()).filter(|_| heard.len() < left.len())?;
    let delay_of_newest = || left.iter().rev().find_map(|&left| first_echo.checked_duration_since(left));
    let usual = usual.or_else(delay_of_newest)?;
    let interval = (newest - left[0]) / (left.len() as u32 - 1);
    let tolerance = (JITTER + usual / 10).min(interval / 4);
    let mut owners = Vec::new();
    let mut next = 0;
    for &echo in heard {
        let fits = |&index: &usize| {
            echo.checked_duration_since(left[index]).is_some_and(|delay| delay.abs_diff(usual) <= tolerance)
        };
        let owner = (next..left.len()).find(fits)?;
        owners.push(owner);
        next = owner + 1;
    }
    Some(owners)
}

/// Whether the next echo should have come by now, had no line been lost.
fn is_next_overdue(left: &[Instant], heard: &[Instant], now: Instant) -> bool {
    let count = heard.len();
    let delay = heard[count - 1].saturating_duration_since(left[count - 1]);
    left[count] + delay + delay / 4 + JITTER < now
}

#[test]
fn only_a_players_own_line_is_its_echo() {
    let is_own = |heard, sender| is_echo(heard, sender, "hello", "bot1");
    assert!(is_own("hello", Some("[Admin] Bot1")) && is_own("<bot1> hello", None) && is_own("hello", None));
    assert!(!is_own("hello", Some("bot10")) && !is_own("<bot10> hello", None) && !is_own("<bot1> othello", None));
}
