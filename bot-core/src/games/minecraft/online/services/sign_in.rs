//! Signing an account in for the first time, with the user at a browser.

use std::path::PathBuf;

use bot_packets::Protocol;

use super::account::on_own_thread;
use super::account_file::{self, AccountFile, Saved};
use super::api::Api;
use super::microsoft::DeviceCode;
use crate::games::minecraft::online::Settings;
use crate::games::{merge_settings, read_settings};
use crate::store::disk;
use crate::{Failure, Outcome, SetupError, Vars, cause};

/// An account that bots can now play as.
#[derive(Debug)]
pub struct SignedIn {
    /// The player's name. A bot of that name uses the account.
    pub name: String,
    /// Where its tokens are kept.
    pub file: PathBuf,
}

/// Signs a Microsoft account in with a device code, and saves it for later runs.
///
/// `settings` replace those of the protocol's `[game]` table. `client_id` is that of the user's own application, and
/// `show` must tell the user the code. What a service refuses is a [`SetupError::Server`].
pub async fn sign_in(
    protocol: &Protocol,
    settings: &Vars,
    client_id: &str,
    show: impl FnOnce(DeviceCode),
) -> Result<SignedIn, SetupError> {
    let settings: Settings = read_settings(merge_settings(protocol, settings)?)?;
    let api = Api::new(&settings)?;
    let folder = account_file::folder(&settings.sign_in_folder).map_err(SetupError::io("cannot keep a sign-in"))?;
    // Before the user is sent to the browser for nothing.
    disk::create_folder(&folder).map_err(SetupError::io(format!("cannot create {}", folder.display())))?;

    let saved = authorize(&api, client_id, show).await.map_err(SetupError::Server)?;
    let file = AccountFile::new(&folder, &account_file::key_of(&saved.profile.name));
    let signed_in = SignedIn { name: saved.profile.name.clone(), file: file.path.clone() };
    on_own_thread(move |_| file.lock()?.write(&saved)).await.map_err(SetupError::Server)?;
    Ok(signed_in)
}

async fn authorize(api: &Api, client_id: &str, show: impl FnOnce(DeviceCode)) -> Outcome<Saved> {
    let tokens = api.device_sign_in(client_id, show).await?;
    let Some(refresh_token) = tokens.refresh else {
        return Err(Failure::new(
            cause::LOGIN_REFUSED,
            "Microsoft gave no refresh token, so the sign-in would not last",
        ));
    };
    let access_token = api.minecraft_token(&tokens.access).await?;
    Ok(Saved {
        profile: api.profile(&access_token.value).await?,
        client_id: client_id.into(),
        issuers: api.issuers(),
        refresh_token,
        access_token,
        certificate: None,
        pause: None,
    })
}
