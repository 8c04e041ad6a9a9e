//! Keeps a signed-in account's token and chat key fresh.
//!
//! Microsoft replaces the refresh token at each use, and the new one must reach the disk whatever becomes of the bot
//! that asked. So the work is done on a thread of its own, which a lost connection does not cancel and which the end
//! of the run waits for. It holds the file's lock and reads the file afresh, so that of several bots or processes
//! only the first renews, and the others find what it has saved.

use std::sync::{Arc, Mutex, PoisonError, RwLock};
use std::time::SystemTime;

use tokio::runtime::Runtime;

use super::account_file::{AccountFile, Locked, Pause, Saved};
use super::api::{Api, ApiError, LONGEST_PAUSE};
use super::{ChatKey, newest_usable};
use crate::games::minecraft::causes;
use crate::system::lock;
use crate::{Failure, Outcome, cause};

/// Lets the end of a run wait for refresh tokens that are on their way.
#[derive(Default)]
pub(super) struct Shutdown {
    has_begun: RwLock<bool>,
}

impl Shutdown {
    /// Waits for every [`Shutdown::hold_off`], and refuses later ones.
    pub fn begin(&self) {
        *self.has_begun.write().unwrap_or_else(PoisonError::into_inner) = true;
    }

    fn hold_off<T>(&self, work: impl FnOnce() -> Result<T, ApiError>) -> Result<T, ApiError> {
        let has_begun = self.has_begun.read().unwrap_or_else(PoisonError::into_inner);
        if *has_begun { Err(ApiError::new(cause::CANCELLED, "the run has ended")) } else { work() }
    }
}

/// The last change of the refresh token, in case it could not be written.
struct Rotation {
    from: String,
    to: String,
}

pub(super) struct Account {
    pub file: AccountFile,
    api: Arc<Api>,
    shutdown: Arc<Shutdown>,
    rotation: Mutex<Option<Rotation>>,
}

/// Does `work` on a new thread, which goes on if the future is dropped. It is given a runtime to block on.
pub(super) async fn on_own_thread<T: Send + 'static>(
    work: impl FnOnce(&Runtime) -> Outcome<T> + Send + 'static,
) -> Outcome<T> {
    let cannot_start = |error| Failure::new(causes::SIGN_IN, format!("cannot start a thread to sign in: {error}"));
    let (sender, receiver) = tokio::sync::oneshot::channel();
    let run = move || match tokio::runtime::Builder::new_current_thread().enable_all().build() {
        Ok(runtime) => drop(sender.send(work(&runtime))),
        Err(error) => drop(sender.send(Err(cannot_start(error)))),
    };
    std::thread::Builder::new().name("sign-in".into()).spawn(run).map_err(cannot_start)?;
    receiver.await.unwrap_or_else(|_| Err(Failure::new(cause::PANIC, "the thread that signs in has panicked")))
}

impl Account {
    pub fn new(file: AccountFile, api: Arc<Api>, shutdown: Arc<Shutdown>) -> Account {
        Account { file, api, shutdown, rotation: Mutex::default() }
    }

    /// An access token that has not expired, and is not the one that was `refused`.
    pub async fn token(self: Arc<Self>, refused: Option<String>) -> Outcome<String> {
        on_own_thread(move |runtime| self.open(runtime)?.token(refused.as_deref())).await
    }

    pub async fn chat_key(self: Arc<Self>) -> Outcome<Arc<ChatKey>> {
        on_own_thread(move |runtime| self.open(runtime)?.chat_key()).await
    }

    fn open<'a>(&'a self, runtime: &'a Runtime) -> Outcome<Renewal<'a>> {
        let locked = self.file.lock()?;
        let mut saved = self.file.read()?;
        if saved.issuers != self.api.issuers() {
            let message = format!(
                "{} was signed in at other addresses than the settings name, and its tokens go to no others",
                saved.profile.name
            );
            return Err(Failure::new(causes::SIGNED_OUT, message));
        }
        if let Some(rotation) = &*lock(&self.rotation)
            && rotation.from == saved.refresh_token
        {
            saved.refresh_token = rotation.to.clone();
        }
        Ok(Renewal { account: self, runtime, locked, saved })
    }
}

/// An account whose file is locked and read.
struct Renewal<'a> {
    account: &'a Account,
    runtime: &'a Runtime,
    locked: Locked<'a>,
    saved: Saved,
}

impl Renewal<'_> {
    fn token(&mut self, refused: Option<&str>) -> Outcome<String> {
        let token = &self.saved.access_token;
        if token.renew_at <= SystemTime::now() || refused == Some(&token.value) {
            self.respect_pause()?;
            self.renew_token().map_err(|error| self.note_pause(error))?;
        }
        Ok(self.saved.access_token.value.clone())
    }

    fn respect_pause(&mut self) -> Outcome {
        let Some(pause) = self.saved.pause.take() else { return Ok(()) };
        match pause.until.duration_since(SystemTime::now()) {
            // A longer one can only come of a clock that was set back.
            Ok(left) if left <= LONGEST_PAUSE => {
                let message = format!("{}; the next try is in {} s", pause.reason, left.as_secs() + 1);
                Err(Failure::new(causes::SIGN_IN, message))
            }
            _ => Ok(()),
        }
    }

    fn note_pause(&mut self, error: ApiError) -> Failure {
        if let Some(pause) = error.pause {
            self.saved.pause = Some(Pause { until: SystemTime::now() + pause, reason: error.failure.message.clone() });
            // The service's refusal is the more useful error.
            let _ = self.locked.write(&self.saved);
        }
        error.failure
    }

    fn renew_token(&mut self) -> Result<(), ApiError> {
        let account = self.account;
        // On a full or read-only disk this fails while the refresh token is still unspent.
        self.locked.write(&self.saved)?;
        let microsoft_token = account.shutdown.hold_off(|| self.rotate())?;
        self.saved.access_token = self.runtime.block_on(account.api.minecraft_token(&microsoft_token))?;
        self.locked.write(&self.saved)?;
        // The player may have taken another name. If that cannot be asked now, the next renewal will.
        if let Ok(profile) = self.runtime.block_on(account.api.profile(&self.saved.access_token.value)) {
            self.saved.profile = profile;
            self.locked.write(&self.saved)?;
        }
        Ok(())
    }

    /// Spends the refresh token and saves its successor. Returns Microsoft's access token.
    fn rotate(&mut self) -> Result<String, ApiError> {
        let saved = &mut self.saved;
        let tokens = self.runtime.block_on(self.account.api.refresh(&saved.client_id, &saved.refresh_token))?;
        if let Some(to) = tokens.refresh {
            let from = std::mem::replace(&mut saved.refresh_token, to.clone());
            *lock(&self.account.rotation) = Some(Rotation { from, to });
            self.locked.write(saved)?;
        }
        Ok(tokens.access)
    }

    fn chat_key(&mut self) -> Outcome<Arc<ChatKey>> {
        let old = self.saved.certificate.as_ref().and_then(|certificate| certificate.key().ok());
        match old.map(Arc::new) {
            Some(key) if !key.is_due() => Ok(key),
            old => newest_usable(old, self.renew_chat_key()),
        }
    }

    fn renew_chat_key(&mut self) -> Outcome<ChatKey> {
        let api = &self.account.api;
        let token = self.token(None)?;
        let certificate = match self.runtime.block_on(api.certificate(&token)) {
            Err(error) if error.failure.cause == cause::WRONG_PASSWORD => {
                let token = self.token(Some(&token))?;
                self.runtime.block_on(api.certificate(&token))?
            }
            certificate => certificate?,
        };
        let key = certificate.key();
        self.saved.certificate = Some(certificate);
        self.locked.write(&self.saved)?;
        key
    }
}
