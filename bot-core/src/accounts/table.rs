//! Accounts from a CSV file, as spreadsheets save it and as people type it.

use std::path::Path;

use bot_packets::text_file;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Accounts;
use crate::SetupError;

const USERNAME: &str = "username";
const PASSWORD: &str = "password";

/// A line's number, and what is wrong with it.
type Mistake = (u64, String);

struct Row<'a> {
    number: u64,
    line: &'a str,
    cells: csv::StringRecord,
}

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
    // The separator is the one that yields a header, which may have a title above it.
    let table = b",;\t".iter().find_map(|&separator| {
        let mut rows = rows(text, separator);
        let (username, header) =
            rows.find_map(|row| Some((row.columns().iter().position(|it| it == USERNAME)?, row)))?;
        Some((username, header, rows))
    });
    let (username, header, rows) = table.ok_or((1, "there is no header row with a `username` column".into()))?;
    let (headings, mut named) = (header.columns(), FxHashSet::default());
    if let Some(name) = headings.iter().find(|name| !name.is_empty() && !named.insert(*name)) {
        return Err((header.number, format!("there are two `{name}` columns")));
    }
    let mut columns = headings.clone();
    columns.swap(0, username);
    if !columns.iter().any(|it| it == PASSWORD) {
        columns.push(PASSWORD.into());
    }
    let password = columns.iter().position(|it| it == PASSWORD).unwrap_or_default();

    let (mut accounts, mut lines) = (Vec::new(), FxHashMap::default());
    // Files that were joined repeat the header.
    for row in rows.filter(|row| row.columns() != headings) {
        let mut account = row.values(headings.len()).map_err(|message| (row.number, message.into()))?;
        account.resize(columns.len(), String::new());
        account.swap(0, username);
        if account[0].is_empty() {
            return Err((row.number, "this row has no username".into()));
        } else if let Some(first) = lines.insert(account[0].to_lowercase(), row.number) {
            let message = format!("`{}` is already on line {first}; each bot needs its own account", account[0]);
            return Err((row.number, message));
        } else if account[password].is_empty() {
            account[password] = shared_password.into();
        }
        accounts.push(account);
    }
    Ok((columns, accounts))
}

/// Those that are not blank.
fn rows(text: &str, separator: u8) -> impl Iterator<Item = Row<'_>> {
    let reader =
        csv::ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes());
    let rows = reader.into_records().map_while(|cells| {
        // A record's position is before the empty lines that lead up to it.
        let start = cells.as_ref().ok()?.position()?;
        let rest = text.get(start.byte() as usize..)?;
        let skipped = rest.len() - rest.trim_start_matches('\n').len();
        Some(Row { number: start.line() + skipped as u64, line: rest[skipped..].lines().next()?, cells: cells.ok()? })
    });
    rows.filter(|row| row.cells.iter().any(|cell| !cell.trim().is_empty()))
}

impl Row<'_> {
    /// As a header.
    fn columns(&self) -> Vec<String> {
        let column = |cell: &str| {
            let name = cell.trim_start_matches('\u{feff}').trim().to_lowercase();
            if name.replace([' ', '_', '-'], "") == USERNAME { USERNAME.into() } else { name }
        };
        self.cells.iter().map(column).collect()
    }

    /// Spaces around a value count only inside quotes.
    fn values(&self, width: usize) -> Result<Vec<String>, &'static str> {
        let value = |cell: &str| {
            let is_quoted = cell != cell.trim() && self.line.contains(&format!("\"{}\"", cell.replace('"', "\"\"")));
            let value = if is_quoted { cell } else { cell.trim() };
            if cell.contains('\n') {
                Err("a quote opens on this line and does not close on it")
            } else if value.starts_with('"') && !cell.starts_with('"') {
                Err("there is a space before a quote; remove it, or quote the whole cell")
            } else if value.contains(|it: char| it.is_control() && it != '\t') {
                Err("this row holds a control character")
            } else {
                Ok(value.to_owned())
            }
        };
        let values = self.cells.iter().map(value).collect::<Result<Vec<_>, _>>()?;
        if values.iter().skip(width).any(|it| !it.is_empty()) {
            return Err("this row has more cells than the header; quote a cell that holds the separator");
        }
        Ok(values)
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
            ("username\n\nann\n\n\nAnn", 6, "`Ann` is already on line 3"),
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
}
