//! Who each bot logs in as.

use std::path::Path;

use rustc_hash::FxHashMap;

use crate::SetupError;

/// Bot `n` has account `n`, so no two share one, even across shards. Not `Debug`, since it holds passwords.
#[derive(Clone)]
pub enum Accounts {
    /// `{id}` in the name stands for the bot's id.
    Pattern { username: String, password: Option<String> },
    /// The first column is `username`.
    Table { file: String, columns: Vec<String>, rows: Vec<Vec<String>> },
}

impl Default for Accounts {
    fn default() -> Self {
        Accounts::Pattern { username: Accounts::DEFAULT_PATTERN.into(), password: None }
    }
}

impl Accounts {
    pub const DEFAULT_PATTERN: &str = "bot{id}";

    /// Reads a CSV file whose header row has `username`. Accounts without a password get `password`.
    pub fn read(path: &Path, password: Option<&str>) -> Result<Accounts, SetupError> {
        let file = path.display().to_string();
        let text = std::fs::read_to_string(path).map_err(SetupError::io(format!("cannot read {file}")))?;
        Accounts::parse(file, &text, password)
    }

    pub fn parse(file: String, text: &str, password: Option<&str>) -> Result<Accounts, SetupError> {
        let invalid = |line: u64, message: String| SetupError::Accounts(format!("{file}:{line}: {message}"));
        let is_username = |cell: &str| cell.trim().eq_ignore_ascii_case("username");
        // Spreadsheets save with any of these, and may put a title above the header.
        let table = b",;\t".iter().find_map(|&delimiter| {
            let reader = csv::ReaderBuilder::new()
                .delimiter(delimiter)
                .has_headers(false)
                .flexible(true)
                .from_reader(text.as_bytes());
            let mut records = reader.into_records().map_while(Result::ok);
            Some((records.find(|record| record.iter().any(is_username))?, records))
        });
        let (header, records) =
            table.ok_or_else(|| invalid(1, "there is no header row with a `username` column".into()))?;
        let mut columns: Vec<String> = header.iter().map(|cell| cell.trim().to_lowercase()).collect();
        let (width, username) = (columns.len(), header.iter().position(is_username).unwrap_or_default());
        columns.swap(0, username);
        if !columns.iter().any(|it| it == "password") {
            columns.push("password".into());
        }

        let (mut rows, mut lines) = (Vec::new(), FxHashMap::default());
        for record in records.filter(|record| record.iter().any(|cell| !cell.trim().is_empty())) {
            let line = record.position().map_or(0, |it| it.line());
            let mut row: Vec<String> = record.iter().map(|cell| cell.trim().into()).collect();
            if row.iter().skip(width).any(|cell| !cell.is_empty()) {
                return Err(invalid(
                    line,
                    "this row has more cells than the header; quote a cell that holds the separator".into(),
                ));
            } else if row.iter().any(|cell| cell.contains('\n')) {
                return Err(invalid(line, "a quote opens on this line and does not close on it".into()));
            }
            row.resize(columns.len(), String::new());
            row.swap(0, username);
            if row[0].is_empty() {
                return Err(invalid(line, "this row has no username".into()));
            } else if let Some(first) = lines.insert(row[0].to_lowercase(), line) {
                return Err(invalid(
                    line,
                    format!("`{}` is already on line {first}; each bot needs its own account", row[0]),
                ));
            }
            for (cell, _) in
                row.iter_mut().zip(&columns).filter(|(cell, column)| cell.is_empty() && *column == "password")
            {
                *cell = password.unwrap_or_default().into();
            }
            rows.push(row);
        }
        Ok(Accounts::Table { file, columns, rows })
    }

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

    pub fn column(&self, id: u64, name: &str) -> Option<&str> {
        self.cells(id).into_iter().find(|it| it.0 == name).map(|it| it.1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Accounts, String> {
        Accounts::parse("a.csv".into(), text, Some("shared")).map_err(|error| error.to_string())
    }

    #[test]
    fn reads_a_file_however_it_was_saved() {
        for text in [
            "username,password\nzoë,007\nbob,",
            "\u{feff}Password;UserName\r\n007; zoë \r\n;\r\n;bob\r\n",
            "Load test accounts\n\nusername\tpassword\nzoë\t\"007\"\n\nbob\n",
        ] {
            let accounts = parse(text).unwrap();
            assert_eq!(accounts.cells(1), [("username", "zoë"), ("password", "007")]);
            assert_eq!(accounts.cells(2), [("username", "bob"), ("password", "shared")]);
            assert!(accounts.check_enough(2).is_ok() && accounts.check_enough(3).is_err());
        }
    }

    #[test]
    fn names_the_line_of_a_mistake() {
        let error = |text| parse(text).err().unwrap();
        assert_eq!(error("ann,pw"), "a.csv:1: there is no header row with a `username` column");
        assert!(error("username\nann\nAnn").starts_with("a.csv:3: `Ann` is already on line 2"));
        assert!(error("username,password\nann,p,w").starts_with("a.csv:2: this row has more cells"));
        assert!(error("username,password\nann,\"pw\nbob,pw").starts_with("a.csv:2: a quote opens"));
    }
}
