//! How the program ends.

use bot_core::SetupError;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Success = 0,
    VerdictFailed = 1,
    BadInput = 2,
    Interrupted = 130,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Usage(String),
    #[error(transparent)]
    Setup(#[from] SetupError),
    #[error(transparent)]
    Schema(#[from] bot_packets::SchemaError),
    #[error("cannot write the results: {0}")]
    Output(#[from] std::io::Error),
}

impl Error {
    pub fn io(action: impl Into<String>) -> impl FnOnce(std::io::Error) -> Error {
        |source| SetupError::io(action)(source).into()
    }

    /// Whether a reader has left, as `head` does once it has its lines.
    pub fn is_closed_pipe(&self) -> bool {
        match self {
            Error::Output(source) | Error::Setup(SetupError::Io { source, .. }) => {
                source.kind() == std::io::ErrorKind::BrokenPipe
            }
            _ => false,
        }
    }

    pub fn report(self) -> Exit {
        if !self.is_closed_pipe() {
            crate::console::error(&self.to_string());
        }
        if matches!(self, Error::Setup(SetupError::Server(_))) { Exit::VerdictFailed } else { Exit::BadInput }
    }
}
