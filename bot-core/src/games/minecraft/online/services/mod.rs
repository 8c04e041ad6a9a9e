//! All that online mode needs of Microsoft and Mojang. Tokens are sent from here and nowhere else.

mod account;
mod account_file;
mod api;
mod certificate;
mod https;
mod microsoft;
mod mojang;
mod session_server;
mod sign_in;
mod xbox;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock};

use bot_packets::Secrets;
use uuid::Uuid;

use self::account::{Account, Shutdown};
use self::account_file::AccountFile;
use self::api::Api;
pub(super) use self::certificate::PrivateKey;
pub use self::microsoft::DeviceCode;
pub use self::sign_in::{SignedIn, sign_in};
use super::identity::Source;
use super::{ChatKey, Identity, Settings};
use crate::games::minecraft::causes;
use crate::system::lock;
use crate::{Failure, Outcome, SetupError, cause};

const MOJANG_SESSION_HOST: &str = "sessionserver.mojang.com";
const MOJANG_SERVICES_HOST: &str = "api.minecraftservices.com";
/// How many of the signed-in accounts a message names.
const NAMES_SHOWN: usize = 5;

/// One serves all the bots of a run.
pub(in super::super) struct Services {
    api: Arc<Api>,
    folder_setting: String,
    /// By their files' keys. The folder is listed at the first login.
    accounts: OnceLock<std::io::Result<BTreeMap<String, Arc<Account>>>>,
    /// Those of accounts whose token the user gives, which have no file to keep them in.
    chat_keys: Mutex<BTreeMap<Uuid, Arc<ChatKey>>>,
    shutdown: Arc<Shutdown>,
}

impl Drop for Services {
    fn drop(&mut self) {
        self.shutdown.begin();
    }
}

impl Services {
    pub fn new(settings: &Settings) -> Result<Services, SetupError> {
        Ok(Services {
            api: Arc::new(Api::new(settings)?),
            folder_setting: settings.sign_in_folder.clone(),
            accounts: OnceLock::new(),
            chat_keys: Mutex::default(),
            shutdown: Arc::default(),
        })
    }

    fn accounts(&self) -> &std::io::Result<BTreeMap<String, Arc<Account>>> {
        self.accounts.get_or_init(|| {
            let folder = account_file::folder(&self.folder_setting)?;
            let mut accounts = BTreeMap::new();
            for key in account_file::keys_in(&folder)? {
                let account = Account::new(AccountFile::new(&folder, &key), self.api.clone(), self.shutdown.clone());
                accounts.insert(key, Arc::new(account));
            }
            Ok(accounts)
        })
    }

    fn account(&self, username: &str) -> Option<&Arc<Account>> {
        let accounts = self.accounts().as_ref().ok().filter(|accounts| !accounts.is_empty())?;
        accounts.get(&account_file::key_of(username))
    }

    fn required_account(&self, username: &str) -> Outcome<Arc<Account>> {
        self.account(username).cloned().ok_or_else(|| self.no_account())
    }

    /// The account that `sockbot login` has saved under that name, if there is one. No service is asked.
    pub fn signed_in(&self, username: &str) -> Outcome<Option<Identity>> {
        let Some(account) = self.account(username) else { return Ok(None) };
        let profile = account.file.read()?.profile;
        Ok(Some(Identity {
            uuid: profile.id,
            name: profile.name,
            source: Source::SignIn { username: username.into() },
        }))
    }

    /// For a bot that has no account, on a server that wants one. It names no bot, so that a swarm's failures are
    /// reported as one.
    pub(super) fn no_account(&self) -> Failure {
        let mut message = String::from(
            "the server is in online mode and wants a Minecraft account, and the bot's name is not signed in; run \
             `sockbot login minecraft` and give the account's name with --username, or set online-mode=false in the \
             server's server.properties",
        );
        match self.accounts() {
            Ok(accounts) if accounts.is_empty() => {}
            Ok(accounts) => {
                let names: Vec<&str> = accounts.keys().take(NAMES_SHOWN).map(String::as_str).collect();
                let more = if accounts.len() > NAMES_SHOWN { " and others" } else { "" };
                message += &format!(" (signed in: {}{more})", names.join(", "));
            }
            Err(error) => message += &format!(" (cannot list the sign-ins: {error})"),
        }
        Failure::new(cause::ONLINE_MODE, message)
    }

    /// Tells the session server that the account is joining. Each token that is used is added to `secrets`.
    pub(super) async fn join(&self, identity: &Identity, server_hash: &str, secrets: &Secrets) -> Outcome {
        let join = async |token: &str| {
            secrets.add(token);
            self.api.join(token, identity.uuid, server_hash).await
        };
        let account = match &identity.source {
            Source::Given { token, .. } => return join(token).await,
            Source::SignIn { username } => self.required_account(username)?,
        };
        let token = account.clone().token(None).await?;
        match join(&token).await {
            // A token can be revoked before it expires.
            Err(failure) if failure.cause == cause::WRONG_PASSWORD => join(&account.token(Some(token)).await?).await,
            outcome => outcome,
        }
    }

    /// A token that is meant for someone else's session server must not be sent to Mojang.
    pub(super) fn gives_chat_keys(&self) -> bool {
        self.api.session.host == MOJANG_SESSION_HOST || self.api.minecraft.host != MOJANG_SERVICES_HOST
    }

    /// The account's key, which is fetched only if the last one is due for renewal.
    pub(super) async fn chat_key(&self, identity: &Identity) -> Outcome<Arc<ChatKey>> {
        let token = match &identity.source {
            Source::Given { token, .. } => token,
            Source::SignIn { username } => return self.required_account(username)?.chat_key().await,
        };
        let old = lock(&self.chat_keys).get(&identity.uuid).cloned();
        if let Some(key) = old.as_ref().filter(|key| !key.is_due()) {
            return Ok(key.clone());
        }
        let fetched = self.api.certificate(token).await.map_err(Failure::from);
        let key = newest_usable(old, fetched.and_then(|certificate| certificate.key()))?;
        lock(&self.chat_keys).insert(identity.uuid, key.clone());
        Ok(key)
    }
}

/// A key is due for renewal hours before it expires, so it outlasts most outages.
fn newest_usable(old: Option<Arc<ChatKey>>, fetched: Outcome<ChatKey>) -> Outcome<Arc<ChatKey>> {
    match (fetched, old) {
        (Ok(key), _) => Ok(Arc::new(key)),
        (Err(failure), Some(old)) if !old.has_expired() && failure.cause == causes::SIGN_IN => Ok(old),
        (Err(failure), _) => Err(failure),
    }
}

#[test]
fn a_token_for_another_session_server_is_kept_from_mojang() {
    use crate::games::{merge_settings, read_settings};

    let protocol = bot_packets::Protocol::load("minecraft").unwrap();
    // Making the services sends nothing.
    let gives_keys = |settings: &str| {
        let settings = read_settings(merge_settings(&protocol, &settings.parse().unwrap()).unwrap()).unwrap();
        Services::new(&settings).unwrap().gives_chat_keys()
    };
    assert!(gives_keys(""));
    assert!(!gives_keys("session_server = 'https://auth.invalid'"));
    assert!(gives_keys("session_server = 'https://auth.invalid'\nservices_server = 'https://auth.invalid'"));
}
