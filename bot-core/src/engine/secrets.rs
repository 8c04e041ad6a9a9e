//! What a run knows to be secret: passwords and tokens from its accounts, settings, variables and environment.

use std::borrow::Cow;
use std::sync::{Arc, Once};

use bot_packets::schema::{is_secret_name, toml_error};
use bot_packets::{SchemaError, Secrets};

use crate::{Accounts, Failure, Setup, Vars};

/// The environment variable that holds the password of accounts that have no other.
pub const PASSWORD_VARIABLE: &str = "SOCKBOT_PASSWORD";

pub(crate) struct RunSecrets {
    known: Arc<Secrets>,
    /// A setup gets its accounts after it is made, so their secrets are added when first needed.
    accounts_added: Once,
}

impl RunSecrets {
    pub fn from_environment() -> RunSecrets {
        let known = Arc::<Secrets>::default();
        if let Ok(password) = std::env::var(PASSWORD_VARIABLE) {
            known.add(&password);
        }
        RunSecrets { known, accounts_added: Once::new() }
    }

    /// Adds the variables or settings that are named like secrets.
    pub fn add_named(&self, values: &Vars) {
        self.known.add_named(values);
    }
}

fn add_accounts(accounts: &Accounts, known: &Secrets) {
    match accounts {
        Accounts::Pattern { password, .. } => known.add(password.as_deref().unwrap_or_default()),
        Accounts::Table { columns, rows, .. } => {
            for (column, _) in columns.iter().enumerate().filter(|(_, name)| is_secret_name(name)) {
                for cell in rows.iter().filter_map(|row| row.get(column)) {
                    known.add(cell);
                }
            }
        }
    }
}

/// [`toml_error`], without the secrets that the environment or the file's readable lines give, whatever key holds them.
pub fn masked_toml_error(name: &str, text: &str, error: &toml::de::Error) -> SchemaError {
    let known = RunSecrets::from_environment().known;
    for line in text.lines().filter_map(|line| line.parse::<Vars>().ok()) {
        known.add_named(&line);
        let accounts = line.get("accounts").and_then(toml::Value::as_table).unwrap_or(&line);
        if let Some(variable) = accounts.get("password_env").and_then(toml::Value::as_str) {
            known.add(&std::env::var(variable).unwrap_or_default());
        }
    }
    // Masked before the line is cut short. That keeps every offset.
    let mut placed = toml_error(name, &known.mask_text(text), error);
    if let SchemaError::Invalid { message, .. } = &mut placed {
        *message = known.mask_text(message).into();
    }
    placed
}

impl Setup {
    /// The values that recordings and messages must not hold. Set [`Setup::accounts`] before the first call.
    pub fn secrets(&self) -> &Arc<Secrets> {
        let RunSecrets { known, accounts_added } = &self.secrets;
        accounts_added.call_once(|| add_accounts(&self.accounts, known));
        known
    }

    /// Text from a server or a script, made fit for a log, a result or a notice.
    pub fn masked<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.secrets().mask_text(text)
    }

    /// The failure with its message [masked](Setup::masked).
    pub fn masked_failure(&self, failure: &Failure) -> Failure {
        Failure { cause: failure.cause, message: self.masked(&failure.message).into() }
    }
}
