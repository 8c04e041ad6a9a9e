//! Who each bot logs in as.

mod header;
mod row;
mod table;

use crate::SetupError;

/// Bot `n` has account `n`, so no two share one, even across shards. Not `Debug`, since it holds passwords.
#[derive(Clone)]
pub enum Accounts {
    /// `{id}` in the name stands for the bot's id.
    Pattern {
        /// Such as `bot{id}`.
        username: String,
        /// The same for every bot.
        password: Option<String>,
    },
    /// The first column is `username`.
    Table {
        /// Where it was read from, for messages.
        file: String,
        /// The names in its header.
        columns: Vec<String>,
        /// An account each, with its cells in the order of `columns`.
        rows: Vec<Vec<String>>,
    },
}

impl Default for Accounts {
    fn default() -> Self {
        Accounts::Pattern { username: Accounts::DEFAULT_PATTERN.into(), password: None }
    }
}

impl Accounts {
    /// The names that bots have unless told otherwise.
    pub const DEFAULT_PATTERN: &str = "bot{id}";

    /// Gives a pattern this password, unless it has one.
    pub fn or_password(mut self, fallback: &str) -> Accounts {
        if let Accounts::Pattern { password, .. } = &mut self {
            password.get_or_insert_with(|| fallback.into());
        }
        self
    }

    pub(crate) fn check_enough(&self, bots: u64) -> Result<(), SetupError> {
        let problem = match self {
            Accounts::Pattern { username, .. } if bots > 1 && !username.contains("{id}") => {
                format!("{bots} bots cannot share the name `{username}`; put {{id}} in it")
            }
            Accounts::Table { file, rows, .. } if bots > rows.len() as u64 => {
                format!("{file} has {} accounts, but the run starts {bots} bots", rows.len())
            }
            _ => return Ok(()),
        };
        Err(SetupError::Accounts(problem))
    }

    /// The name of the bot with that id, which counts from 1.
    pub fn username(&self, id: u64) -> String {
        match self {
            Accounts::Pattern { username, .. } => username.replace("{id}", &id.to_string()),
            Accounts::Table { .. } => self.column(id, "username").unwrap_or_default().into(),
        }
    }

    /// The filled cells of an account, by column. A pattern's `username` is not among them.
    pub fn cells(&self, id: u64) -> Vec<(&str, &str)> {
        match self {
            Accounts::Pattern { password, .. } => password.iter().map(|it| ("password", it.as_str())).collect(),
            Accounts::Table { columns, rows, .. } => {
                let cells = columns.iter().zip(rows.get(id as usize - 1).into_iter().flatten());
                cells.filter(|it| !it.1.is_empty()).map(|(column, cell)| (column.as_str(), cell.as_str())).collect()
            }
        }
    }

    /// One of [`Accounts::cells`].
    pub fn column(&self, id: u64, name: &str) -> Option<&str> {
        self.cells(id).into_iter().find(|it| it.0 == name).map(|it| it.1)
    }
}
