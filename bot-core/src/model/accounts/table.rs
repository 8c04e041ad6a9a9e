//! Accounts from a CSV file, as spreadsheets save it and as people type it.

use std::path::Path;

use bot_packets::text_file;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Accounts;
use super::header::{PASSWORD, USERNAME, resembles_password};
use super::row::{Cell, Row, SEPARATORS, STRAY_QUOTE, UNCLOSED_QUOTE, rows};
use crate::SetupError;

/// A line's number, and what is wrong with it.
type Mistake = (u64, String);

impl Accounts {
    /// Reads a CSV file whose header row has `username`. Accounts without a password get `password`.
    pub fn read(path: &Path, password: Option<&str>) -> Result<Accounts, SetupError> {
        let file = path.display().to_string();
        let text = text_file::read(path).map_err(SetupError::io(format!("cannot read {file}")))?;
        Accounts::parse(file, &text, password)
    }

    /// Lines end in `\n`.
    pub fn parse(file: String, text: &str, password: Option<&str>) -> Result<Accounts, SetupError> {
        let (columns, rows) = parse(text, password.unwrap_or_default())
            .map_err(|(line, message)| SetupError::Accounts(format!("{file}:{line}: {message}")))?;
        Ok(Accounts::Table { file, columns, rows })
    }
}

fn parse(text: &str, shared_password: &str) -> Result<(Vec<String>, Vec<Vec<String>>), Mistake> {
    let text = text.trim_start_matches('\u{feff}');
    // The separator is the one that yields a header, which may have a title above it.
    let table = SEPARATORS.into_iter().find_map(|separator| {
        let mut rows = rows(text, separator);
        let row = rows.find(|row| row.columns().iter().any(|it| it == USERNAME))?;
        Some((row, rows))
    });
    let (first, rows) = table.ok_or_else(|| missing_header(text))?;
    let header = Header::read(&first).map_err(|message| (first.number, message))?;
    let mut columns = header.names.clone();
    columns.swap(0, header.username);
    if header.password.is_none() {
        columns.push(PASSWORD.into());
    }
    let password = columns.iter().position(|it| it == PASSWORD).unwrap_or_default();

    let mut accounts = Vec::new();
    let mut lines = FxHashMap::default();
    // Files that were joined repeat the header.
    for row in rows.filter(|row| row.columns() != header.names) {
        let mut account = header.values(&row).map_err(|message| (row.number, message))?;
        account.resize(columns.len(), String::new());
        account.swap(0, header.username);
        if account[0].is_empty() {
            return Err((row.number, "this row has no username".into()));
        } else if let Some(first) = lines.insert(account[0].to_lowercase(), row.number) {
            // Not quoted: if the columns are mixed up, what repeats is a password.
            let message = format!("this username is already on line {first}; each bot needs its own account");
            return Err((row.number, message));
        } else if account[password].is_empty() {
            account[password] = shared_password.into();
        }
        accounts.push(account);
    }
    Ok((columns, accounts))
}

fn missing_header(text: &str) -> Mistake {
    match rows(text, SEPARATORS[0]).next().filter(Row::has_unclosed_quote) {
        Some(row) => (row.number, UNCLOSED_QUOTE.into()),
        None => (1, "there is no header row with a `username` column".into()),
    }
}

struct Header {
    names: Vec<String>,
    username: usize,
    password: Option<usize>,
}

impl Header {
    fn read(row: &Row) -> Result<Header, String> {
        let cells = row.cells()?;
        let names = row.columns();
        let place = |wanted| names.iter().position(|name| name == wanted);
        let username = place(USERNAME).unwrap_or_default();
        let password = place(PASSWORD);
        let mut seen = FxHashSet::default();
        for (name, cell) in names.iter().zip(cells) {
            if !name.is_empty() && !seen.insert(name) {
                return Err(format!("there are two `{name}` columns"));
            } else if !cell.is_quoted && name.contains('"') {
                return Err(STRAY_QUOTE.into());
            } else if password.is_none() && name.contains(SEPARATORS) && name.split(SEPARATORS).any(resembles_password)
            {
                return Err("the header has more than one kind of separator".into());
            } else if password.is_none() && resembles_password(name) {
                return Err(format!(
                    "the column `{name}` is not read as the password; name it `password`, or add a `password` column \
                     if it holds something else"
                ));
            }
        }
        Ok(Header { names, username, password })
    }

    /// A row's values, in the order of the file.
    fn values(&self, row: &Row) -> Result<Vec<String>, String> {
        let width = self.names.len();
        let separated_by = |separator| {
            let name = match separator {
                '\t' => "tabs".into(),
                ' ' => "spaces".into(),
                other => format!("`{other}`"),
            };
            format!("this row seems to be separated by {name}, unlike the header; quote a cell that really holds that")
        };
        if let Some(separator) = row.separator_after_quote() {
            return Err(separated_by(separator));
        }
        let cells = row.cells()?;
        if let Some(separator) = row.other_separator(&cells, width, self.username) {
            return Err(separated_by(separator));
        } else if [USERNAME, PASSWORD].iter().all(|name| cells.iter().any(|it| it.value.eq_ignore_ascii_case(name))) {
            return Err("this header has other columns than the first, or has them in another order".into());
        }
        for (place, cell) in cells.iter().enumerate() {
            self.check_cell(place, cell)?;
        }
        Ok(cells.into_iter().take(width).map(|cell| cell.value).collect())
    }

    fn check_cell(&self, place: usize, cell: &Cell) -> Result<(), &'static str> {
        let Cell { value, is_quoted } = cell;
        if value.is_empty() {
            return Ok(());
        }
        let Some(name) = self.names.get(place) else {
            return Err("this row has more cells than the header; quote a cell that holds the separator");
        };
        let is_credential = place == self.username || Some(place) == self.password;
        if name.is_empty() && self.password.is_none() && place == self.username + 1 {
            Err("the column after `username` has no name; if it holds passwords, name it `password`")
        } else if *is_quoted {
            Ok(())
        } else if value.starts_with('"') {
            Err("there is a space before a quote; remove it, or quote the whole cell")
        } else if is_credential && (value.starts_with(['“', '„']) || value.ends_with('”')) {
            Err("this row has typographic quotes; use plain ones")
        } else if (is_credential && value.contains('"')) || (value.ends_with('"') && value.matches('"').count() == 1) {
            Err(STRAY_QUOTE)
        } else {
            Ok(())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_a_table_however_it_is_laid_out() {
        for text in [
            "username,password\nzoë,007\nbob,",
            "sep=;\nPassword;User Name\n007; zoë \n;\n;bob\n",
            "Load test accounts\n\nusername\tpassword\nzoë\t\"007\"\n\nbob\n",
            "username,password\nzoë,007\n\u{feff}Username,Password\nbob,",
        ] {
            let (columns, rows) = parse(text, "shared").unwrap();
            assert_eq!(columns, [USERNAME, PASSWORD]);
            assert_eq!(rows, [["zoë", "007"], ["bob", "shared"]], "{text}");
        }
    }

    #[test]
    fn quotes_keep_a_password_as_it_is() {
        let (_, rows) = parse("username,password\n a ,\" x,\"\"y \"\nb,\"\"\"z\"", "").unwrap();
        assert_eq!(rows, [["a", " x,\"y "], ["b", "\"z"]]);
    }

    #[test]
    fn names_the_line_of_a_mistake() {
        for (text, line, cause) in [
            ("ann,pw", 1, "no header row with a `username` column"),
            ("\nusername,password,Password", 2, "two `password` columns"),
            ("username\n\nann\n\n\nAnn", 6, "already on line 3"),
            ("username,password\n,pw", 2, "no username"),
            ("username,password\nann,p,w", 2, "more cells"),
            ("username,password\nann,\"pw\nbob,pw", 2, "a quote opens"),
            ("username, password\nann, \"pw\"", 2, "a space before a quote"),
            ("username\nann\0", 2, "a control character"),
        ] {
            let mistake = parse(text, "").unwrap_err();
            assert!(mistake.0 == line && mistake.1.contains(cause), "{text}: {mistake:?}");
        }
    }

    #[test]
    fn a_near_miss_for_the_password_column_is_refused() {
        for name in ["pass", "passwd", "Pasword", "pwd", "PW", "passwords", "psasword", "User Password", "Passwort"] {
            let (line, message) = parse(&format!("Bots\nusername,{name}\nann,hunter2"), "shared").unwrap_err();
            assert!(line == 2 && message.contains("name it `password`"), "{name}: {message}");
        }
        for name in ["password ", "Pass Word", "PASSWORD:", "password\u{200b}"] {
            assert_eq!(parse(&format!("username,{name}\nann,hunter2"), "").unwrap().1, [["ann", "hunter2"]], "{name}");
        }
    }

    #[test]
    fn other_columns_are_kept() {
        for name in ["character", "class", "passport", "passes", "bank_password", "password_hint", "pin", "power"] {
            let (_, rows) = parse(&format!("username,{name}\nann,{{\"a\": 1}}"), "shared").unwrap();
            assert_eq!(rows, [["ann", "{\"a\": 1}", "shared"]], "{name}");
        }
        let (_, rows) = parse("username,pass,password\nann,gold,a;b:c|d\n\"mary ann\"\n\"bob\" ,,", "").unwrap();
        assert_eq!(rows, [["ann", "gold", "a;b:c|d"], ["mary ann", "", ""], ["bob", "", ""]]);
    }

    #[test]
    fn a_damaged_row_is_refused_without_showing_it() {
        for (row, cause) in [
            ("bob,\"hunter2", "a quote opens"),
            ("bob,hunter2\"", "stray quote"),
            ("bob,\"hunter\"2", "stray quote"),
            ("bob,\"hun\"ter2\",x", "stray quote"),
            ("bob\",hunter2", "stray quote"),
            ("bob,“hunter2”", "typographic"),
            ("bob;hunter2", "separated by `;`"),
            ("bob;hunter2,5;x", "separated by `;`"),
            ("bob,hunter2;x", "separated by `;`"),
            ("\"bob\";\"hunter2\"", "separated by `;`"),
            ("bob\thunter2", "separated by tabs"),
            ("bob hunter2", "separated by spaces"),
            ("bob:hunter2", "separated by `:`"),
            ("Password,Username", "another order"),
        ] {
            let (line, message) = parse(&format!("username,password,team\nann,pw,x\n{row}"), "").unwrap_err();
            assert!(line == 3 && message.contains(cause) && !message.contains("hunter"), "{row}: {message}");
        }
        for (text, line, cause) in [
            ("username,\"password\nann,hunter2", 1, "a quote opens"),
            ("\"username,password\nann,hunter2", 1, "a quote opens"),
            ("username,password;team\nann,hunter2;x", 1, "more than one kind of separator"),
            ("username,\nann,hunter2", 2, "has no name"),
            ("username\nann;hunter2", 2, "separated by `;`"),
            ("username,password\nhunter2,ann\nhunter2,bob", 3, "already on line 2"),
        ] {
            let mistake = parse(text, "").unwrap_err();
            assert!(mistake.0 == line && mistake.1.contains(cause) && !mistake.1.contains("hunter"), "{mistake:?}");
        }
    }
}
