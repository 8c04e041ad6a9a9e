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

    pub fn report(self) -> Exit {
        crate::console::error(&self.to_string());
        if matches!(self, Error::Setup(SetupError::Server(_))) { Exit::VerdictFailed } else { Exit::BadInput }
    }
}
