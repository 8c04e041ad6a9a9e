//! The flags that say who a bot is, which `run`, `test` and `repl` share.

use std::path::PathBuf;

use bot_core::Vars;

use super::values::{Assignment, assignments};
use super::{AccountSource, Scenario};

#[derive(clap::Args)]
pub struct BotFlags {
    /// Such as minecraft@1.21.1, or the path of a protocol.toml; `minecraft` alone asks a live server for its version
    #[arg(short, long)]
    pub protocol: Option<String>,
    /// A value for `bot.vars`
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<Assignment>,
    /// A setting of the game
    #[arg(long, value_name = "KEY=VALUE")]
    game: Vec<Assignment>,
    /// A CSV file with `username` and `password` columns, one row a bot
    #[arg(long, value_name = "FILE")]
    accounts: Option<PathBuf>,
    /// Account names, in which {id} is the bot's number; the password is SOCKBOT_PASSWORD [default: bot{id}]
    #[arg(long, value_name = "PATTERN", conflicts_with = "accounts")]
    username: Option<String>,
}

impl BotFlags {
    /// Overrides the scenario, and returns the values of `--set`.
    pub fn apply(self, scenario: &mut Scenario) -> Vars {
        scenario.protocol = self.protocol.or(scenario.protocol.take());
        scenario.game.extend(assignments(self.game));
        if self.accounts.is_some() || self.username.is_some() {
            let rest = scenario.accounts.take().unwrap_or_default();
            scenario.accounts = Some(AccountSource { file: self.accounts, username: self.username, ..rest });
        }
        assignments(self.set)
    }
}
