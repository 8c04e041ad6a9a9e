//! Errors in definitions, with the place they stand.

use super::secret_names::end_of_secret_name;
use super::text_file::BACKSLASH_ADVICE;

/// A protocol could not be loaded.
#[derive(Debug, thiserror::Error)]
pub enum SchemaError {
    /// A mistake at a known line.
    #[error("{file}:{line}: {message}\n    {text}")]
    Invalid {
        /// The file's path.
        file: String,
        /// Counts from 1.
        line: usize,
        /// What is wrong.
        message: String,
        /// The start of that line.
        text: String,
    },
    /// Settings that are wrong, or do not go together.
    #[error("{file}: {message}")]
    Manifest {
        /// The file's path, or the protocol's name.
        file: String,
        /// What is wrong.
        message: String,
    },
    /// A file is missing, or cannot be read as text.
    #[error("cannot read {file}: {source}")]
    Unreadable {
        /// The file's path.
        file: String,
        /// The reason.
        source: std::io::Error,
    },
    /// The name is neither a built-in protocol nor a path. The message says what there is.
    #[error("{0}")]
    UnknownProtocol(String),
}

/// The text of one definition file.
#[derive(Debug, Clone)]
pub struct SourceFile {
    /// Its path, for messages.
    pub name: String,
    /// Borrowed if the file is built in.
    pub text: std::borrow::Cow<'static, str>,
}

impl SourceFile {
    /// An error that quotes the line which holds this byte of the text.
    pub fn error_at(&self, offset: usize, message: String) -> SchemaError {
        let line = self.text.as_bytes()[..offset].iter().filter(|&&byte| byte == b'\n').count();
        let text = excerpt(self.text.lines().nth(line).unwrap_or_default());
        SchemaError::Invalid { file: self.name.clone(), line: line + 1, message, text }
    }
}

/// Places a TOML error in its file, and suggests the key that an unknown one was meant to be. What follows the
/// name of a secret on that line is not quoted.
pub fn toml_error(name: &str, text: &str, error: &toml::de::Error) -> SchemaError {
    // serde writes "unknown field `a`, expected one of `b`, `c`".
    let mut quoted = error.message().split('`').skip(1).step_by(2);
    let message = match quoted.next().filter(|_| error.message().starts_with("unknown field")) {
        Some(key) => format!("there is no key `{key}`{}", did_you_mean(key, quoted)),
        None if ["escape", "unicode"].iter().any(|word| error.message().contains(word)) => BACKSLASH_ADVICE.into(),
        None if error.span().and_then(|it| text.get(it)).is_some_and(|it| it.contains('\u{a0}')) => {
            format!("{}; this line has a no-break space", error.message())
        }
        None => error.message().into(),
    };
    let span = error.span().unwrap_or_default();
    let start = text.floor_char_boundary(span.start);
    let line_start = text[..start].rfind('\n').map_or(0, |it| it + 1);
    let line = text[line_start..].lines().next().unwrap_or_default();
    let number = text[..start].matches('\n').count() + 1;
    let Some(shown) = end_of_secret_name(line).filter(|&end| line[end..].contains(|it| !" \t]=".contains(it))) else {
        return SchemaError::Invalid { file: name.into(), line: number, message, text: excerpt(line) };
    };
    // serde writes "invalid type: string \"hunter2\", expected u64".
    let message = match message.rsplit_once(", expected ") {
        Some((found, expected)) if found.starts_with("invalid ") => format!("invalid value, expected {expected}"),
        _ => message,
    };
    let text = format!("{} (the rest is not shown)", excerpt(&line[..shown]));
    SchemaError::Invalid { file: name.into(), line: number, message, text }
}

fn excerpt(line: &str) -> String {
    line.trim().chars().take(160).collect()
}

/// A position in one of a protocol's files.
#[derive(Debug, Clone, Copy, Default)]
pub struct Place {
    pub file: u32,
    pub offset: u32,
}

/// An error whose line is not yet worked out.
#[derive(Debug)]
pub struct Problem {
    pub place: Place,
    pub message: String,
}

impl Place {
    pub fn problem<T>(self, message: impl Into<String>) -> Result<T, Problem> {
        Err(Problem { place: self, message: message.into() })
    }
}

/// Names the candidate nearest to a mistyped name, as a suffix for a message. Empty if there are no candidates.
pub fn did_you_mean<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    let name: String = name.chars().take(100).collect::<String>().to_lowercase();
    let likeness = |candidate: &str| {
        let candidate = candidate.to_lowercase();
        strsim::jaro_winkler(&name, &candidate) + strsim::normalized_damerau_levenshtein(&name, &candidate)
    };
    let nearest = candidates.into_iter().map(|it| (likeness(it), it)).max_by(|a, b| a.0.total_cmp(&b.0));
    nearest.map(|(_, nearest)| format!("; did you mean `{nearest}`?")).unwrap_or_default()
}
