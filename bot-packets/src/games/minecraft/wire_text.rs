//! Spells names and lists as a `.wire` file has them.

pub(super) const LINE: usize = 100;

pub(super) fn quoted(name: &str) -> String {
    let plain = name.starts_with(|it: char| it.is_ascii_alphabetic() || it == '_')
        && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
    if plain { name.into() } else { format!("\"{name}\"") }
}

/// Braces around entries, as many to a line as fit.
pub(super) fn braced(entries: &[String]) -> String {
    let line = entries.join(", ");
    if entries.is_empty() {
        return "{}".into();
    } else if line.len() <= LINE && !line.contains('\n') {
        return format!("{{ {line} }}");
    }
    let mut lines: Vec<String> = Vec::new();
    for entry in entries {
        match lines.last_mut() {
            Some(last) if last.len() + entry.len() < LINE && !last.contains('\n') && !entry.contains('\n') => {
                *last += &format!(" {entry},");
            }
            _ => lines.push(format!("{entry},")),
        }
    }
    format!("{{\n  {}\n}}", lines.join("\n").replace('\n', "\n  "))
}

/// `a, b = 5, c`: a number is left out where it follows the one before.
pub(super) fn numbered<'a>(names: impl IntoIterator<Item = (i64, &'a str)>) -> String {
    let mut names: Vec<_> = names.into_iter().collect();
    names.sort_unstable();
    let mut next = 0;
    let mut entries = Vec::new();
    for (number, name) in names {
        entries.push(if number == next { quoted(name) } else { format!("{} = {number}", quoted(name)) });
        next = number + 1;
    }
    braced(&entries)
}
