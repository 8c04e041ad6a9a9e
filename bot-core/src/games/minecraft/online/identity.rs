//! An account's access token and UUID, from the environment or from the user's own command.

use std::process::Stdio;
use std::time::Duration;

use tokio::io::AsyncReadExt;
use uuid::Uuid;

use super::Settings;
use crate::games::minecraft::causes;
use crate::{Failure, Link, Outcome, cause};

/// A server waits 30 s for a login.
const COMMAND_TIMEOUT: Duration = Duration::from_secs(20);
const LONGEST_OUTPUT: u64 = 64 << 10;

/// Not `Debug`, since it holds the token. No message quotes what it was read from.
pub(in super::super) struct Identity {
    pub(super) token: String,
    pub uuid: Uuid,
}

impl Identity {
    /// `text` is the token, and then the UUID unless the account has one.
    fn parse(text: &str, account_uuid: Option<&str>) -> Result<Identity, &'static str> {
        let (token, uuid) = match text.split_whitespace().collect::<Vec<_>>()[..] {
            [] => return Err("holds no token"),
            [token] => (
                token,
                account_uuid.ok_or("needs the profile's UUID after the token, or in a `uuid` column of --accounts")?,
            ),
            [token, uuid] => (token, uuid),
            _ => return Err("holds more than a token and a UUID"),
        };
        Ok(Identity {
            token: token.into(),
            uuid: Uuid::try_parse(uuid).map_err(|_| "comes with a UUID that is not one")?,
        })
    }

    pub fn from_environment(settings: &Settings, link: &Link) -> Outcome<Option<Identity>> {
        let variable = settings.token_env.replace("{id}", &link.id().to_string()).replace("{name}", link.username());
        let text = std::env::var(&variable).ok().filter(|text| !text.is_empty());
        let identity = text.map(|text| Identity::parse(&text, link.account("uuid"))).transpose();
        identity
            .map_err(|problem| Failure::new(cause::BAD_SCRIPT, format!("the variable that token_env names {problem}")))
    }

    pub fn from_command(settings: &Settings, link: &Link) -> impl Future<Output = Outcome<Identity>> + use<> {
        let variables = [("BOT", Some(link.username().into())), ("BOT_ID", Some(link.id().to_string()))];
        let mut command = tokio::process::Command::from(crate::shell::command(&settings.token_command, variables));
        // What it says on standard error could hold the token.
        command.stdout(Stdio::piped()).stderr(Stdio::null()).kill_on_drop(true);
        let account_uuid = link.account("uuid").map(str::to_owned);
        let run = async move {
            let mut child = command.spawn()?;
            let mut text = String::new();
            if let Some(output) = child.stdout.take() {
                output.take(LONGEST_OUTPUT).read_to_string(&mut text).await?;
            }
            std::io::Result::Ok((child.wait().await?, text))
        };
        async move {
            let problem = match tokio::time::timeout(COMMAND_TIMEOUT, run).await {
                Err(_) => format!("token_command did not end within {} s", COMMAND_TIMEOUT.as_secs()),
                Ok(Err(error)) => format!("cannot run token_command: {error}"),
                Ok(Ok((status, _))) if !status.success() => {
                    format!("token_command failed ({status}); run it by hand to see why")
                }
                Ok(Ok((_, text))) => match Identity::parse(&text, account_uuid.as_deref()) {
                    Ok(identity) => return Ok(identity),
                    Err(problem) => format!("the output of token_command {problem}"),
                },
            };
            Err(Failure::new(causes::TOKEN_COMMAND, problem))
        }
    }
}
