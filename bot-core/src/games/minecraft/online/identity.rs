//! Which account a bot plays as, and the tokens that users give through the environment or their own command.

use std::process::Stdio;
use std::time::Duration;

use bot_packets::Secrets;
use tokio::io::AsyncReadExt;
use uuid::Uuid;

use super::Settings;
use crate::games::minecraft::causes;
use crate::{Failure, Link, Outcome, cause};

/// A server waits 30 s for a login.
const COMMAND_TIMEOUT: Duration = Duration::from_secs(20);
const LONGEST_OUTPUT: u64 = 64 << 10;

/// Not `Debug`, since it may hold a token. No message quotes what it was read from.
#[derive(Clone)]
pub(in super::super) struct Identity {
    pub uuid: Uuid,
    /// The player's name.
    pub name: String,
    pub(super) source: Source,
}

#[derive(Clone)]
pub(super) enum Source {
    /// The user gives the token, by that command or else in the environment.
    Given { token: String, command: Option<TokenCommand> },
    /// `sockbot login` has saved the account. The player may have taken another name since.
    SignIn { username: String },
}

struct GivenToken {
    token: String,
    uuid: Uuid,
}

impl GivenToken {
    /// `text` is the token, and then the UUID unless the account has one.
    fn parse(text: &str, account_uuid: Option<&str>) -> Result<GivenToken, &'static str> {
        let (token, uuid) = match text.split_whitespace().collect::<Vec<_>>()[..] {
            [] => return Err("holds no token"),
            [token] => (
                token,
                account_uuid.ok_or("needs the profile's UUID after the token, or in a `uuid` column of --accounts")?,
            ),
            [token, uuid] => (token, uuid),
            _ => return Err("holds more than a token and a UUID"),
        };
        Ok(GivenToken {
            token: token.into(),
            uuid: Uuid::try_parse(uuid).map_err(|_| "comes with a UUID that is not one")?,
        })
    }

    fn into_identity(self, name: &str, command: Option<TokenCommand>) -> Identity {
        Identity { uuid: self.uuid, name: name.into(), source: Source::Given { token: self.token, command } }
    }
}

impl Identity {
    pub fn from_environment(settings: &Settings, link: &Link) -> Outcome<Option<Identity>> {
        let variable = settings.token_env.replace("{id}", &link.id().to_string()).replace("{name}", link.username());
        let Some(text) = std::env::var(&variable).ok().filter(|text| !text.is_empty()) else { return Ok(None) };
        match GivenToken::parse(&text, link.account("uuid")) {
            Ok(given) => Ok(Some(given.into_identity(link.username(), None))),
            Err(problem) => {
                Err(Failure::new(cause::BAD_SCRIPT, format!("the variable that token_env names {problem}")))
            }
        }
    }

    pub fn from_command(settings: &Settings, link: &Link) -> impl Future<Output = Outcome<Identity>> + use<> {
        let command = TokenCommand {
            line: settings.token_command.clone(),
            bot_name: link.username().into(),
            bot_id: link.id(),
            account_uuid: link.account("uuid").map(str::to_owned),
        };
        async move { command.run().await }
    }

    /// The same account long after its login, when the token that a command gave may have expired.
    pub(super) async fn refreshed(&self, secrets: &Secrets) -> Outcome<Identity> {
        let Source::Given { command: Some(command), .. } = &self.source else { return Ok(self.clone()) };
        let identity = command.run().await?;
        if let Source::Given { token, .. } = &identity.source {
            secrets.add(token);
        }
        if identity.uuid != self.uuid {
            return Err(Failure::new(causes::TOKEN_COMMAND, "token_command now gives another profile's token"));
        }
        Ok(identity)
    }
}

#[derive(Clone)]
pub(super) struct TokenCommand {
    line: String,
    bot_name: String,
    bot_id: u64,
    account_uuid: Option<String>,
}

impl TokenCommand {
    async fn run(&self) -> Outcome<Identity> {
        let variables = [("BOT", Some(self.bot_name.clone())), ("BOT_ID", Some(self.bot_id.to_string()))];
        let mut command = tokio::process::Command::from(crate::shell::command(&self.line, variables));
        // What it says on standard error could hold the token.
        command.stdout(Stdio::piped()).stderr(Stdio::null()).kill_on_drop(true);
        let run = async move {
            let mut child = command.spawn()?;
            let mut text = String::new();
            if let Some(output) = child.stdout.take() {
                output.take(LONGEST_OUTPUT).read_to_string(&mut text).await?;
            }
            std::io::Result::Ok((child.wait().await?, text))
        };
        let problem = match tokio::time::timeout(COMMAND_TIMEOUT, run).await {
            Err(_) => format!("token_command did not end within {} s", COMMAND_TIMEOUT.as_secs()),
            Ok(Err(error)) => format!("cannot run token_command: {error}"),
            Ok(Ok((status, _))) if !status.success() => {
                format!("token_command failed ({status}); run it by hand to see why")
            }
            Ok(Ok((_, text))) => match GivenToken::parse(&text, self.account_uuid.as_deref()) {
                Ok(given) => return Ok(given.into_identity(&self.bot_name, Some(self.clone()))),
                Err(problem) => format!("the output of token_command {problem}"),
            },
        };
        Err(Failure::new(causes::TOKEN_COMMAND, problem))
    }
}
