//! The servers' refusal codes, as causes in plain words.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::causes::{ACCOUNT_RESTRICTED, ADDRESS_LIMIT, SERVER_UNAVAILABLE, TICKET_REFUSED};
use super::packets::login::{CreationResult, IdentityRefused, NicknameRefused, ServerRefused};
use super::packets::playing::SystemNotice;
use super::settings::ClientVersion;
use crate::cause::{self, BAD_NAME, LOGIN_REFUSED, NAME_TAKEN, NO_CHARACTER};
use crate::{Failure, Outcome};

/// The selection codes were renumbered somewhere before this minor version.
const LATE_CODES_FROM: u8 = 68;
const LAST_SECOND_OF_9999: u64 = 253_402_300_799;
const IDLE_NOTICE: i64 = 1;

pub(super) fn identification(refusal: IdentityRefused) -> Failure {
    let code = refusal.reason();
    let (cause, words) = match code {
        1 => (cause::WRONG_VERSION, "the server wants another client version"),
        2 => (cause::WRONG_PASSWORD, "the password is wrong or the account does not exist"),
        3 => (cause::BANNED, "the account or the address is banned"),
        4 => (cause::KICKED, "the server kicked the account"),
        5 => (SERVER_UNAVAILABLE, "the server is in maintenance"),
        6 => (ADDRESS_LIMIT, "too many accounts are connected from this address"),
        7 => (cause::TIMEOUT, "the server says that the login took too long"),
        8 | 13 => (cause::BANNED, "the server takes no logins from this address"),
        9 => (cause::WRONG_PASSWORD, "the account's password has been reset"),
        10 => (ACCOUNT_RESTRICTED, "the account's e-mail address is not validated"),
        11 => (ACCOUNT_RESTRICTED, "the account's one-time code has run out"),
        12 => (cause::BANNED, "the account is locked"),
        14 => (ACCOUNT_RESTRICTED, "the account needs a security certificate"),
        15 => return already_connected(),
        53 => (SERVER_UNAVAILABLE, "the login service is unavailable"),
        61 | 62 => (ACCOUNT_RESTRICTED, "the account's link to an external account was refused"),
        _ => return Failure::new(LOGIN_REFUSED, format!("the login was refused, with code {code}")),
    };
    let mut message = words.to_owned();
    if let Some(version) = refusal.required_version() {
        message +=
            &format!("; add --game client_version={}.{}.{}", version.major(), version.minor(), version.release());
    }
    if let Some(end) = refusal.ban_end().and_then(date) {
        message += &format!(" until {}", humantime::format_rfc3339(end));
    }
    Failure::new(cause, message)
}

/// Stump counts seconds, and later servers milliseconds. `None` for a ban without an end.
fn date(count: i64) -> Option<SystemTime> {
    let count = u64::try_from(count).ok()?;
    let seconds = if count > LAST_SECOND_OF_9999 { count / 1000 } else { count };
    (1..=LAST_SECOND_OF_9999).contains(&seconds).then(|| UNIX_EPOCH + Duration::from_secs(seconds))
}

pub(super) fn already_connected() -> Failure {
    Failure::new(cause::ALREADY_ONLINE, "the account is already connected")
}

pub(super) fn ticket() -> Failure {
    let message = "the game server refused the login server's ticket; check that the two are connected to each other";
    Failure::new(TICKET_REFUSED, message)
}

pub(super) fn listing() -> Failure {
    Failure::new(NO_CHARACTER, "the server cannot list the characters")
}

/// Fails if the server hangs up with this notice.
pub(super) fn kick(notice: SystemNotice) -> Outcome {
    if !notice.hangs_up() {
        return Ok(());
    }
    let mut message = match notice.id() {
        IDLE_NOTICE => {
            let message = "kicked by the server for being idle; raise its InactivityDisconnectionTime";
            return Err(Failure::new(cause::KICKED, message));
        }
        id => format!("kicked by the server, with notice {id}"),
    };
    for parameter in notice.parameters() {
        message += ", ";
        message += parameter;
    }
    Err(Failure::new(cause::KICKED, message))
}

pub(super) fn server_status(server: i64, status: i64) -> Failure {
    let (cause, words) = match status {
        1 => (SERVER_UNAVAILABLE, "offline"),
        2 => (SERVER_UNAVAILABLE, "starting"),
        3 | 4 => (SERVER_UNAVAILABLE, "closed to logins"),
        5 => (SERVER_UNAVAILABLE, "saving"),
        6 => (SERVER_UNAVAILABLE, "stopping"),
        7 => (cause::SERVER_FULL, "full"),
        _ => (SERVER_UNAVAILABLE, "in an unknown state"),
    };
    Failure::new(cause, format!("game server {server} is {words}"))
}

pub(super) fn selection(refusal: ServerRefused, version: &ClientVersion) -> Failure {
    let server = refusal.server();
    let has_late_codes = version.minor >= LATE_CODES_FROM;
    let (cause, words) = match (refusal.error(), has_late_codes) {
        (0, _) => return server_status(server, refusal.status()),
        (2, _) => (ACCOUNT_RESTRICTED, "is closed to this account"),
        (3, false) => (ACCOUNT_RESTRICTED, "is for another community"),
        (4, false) => (ACCOUNT_RESTRICTED, "is closed to this location"),
        (5, false) | (3, true) => (ACCOUNT_RESTRICTED, "is for subscribers only"),
        (6, false) | (4, true) => (ACCOUNT_RESTRICTED, "is for regular players only"),
        (5 | 6, true) => (ADDRESS_LIMIT, "takes one account from an address; turn off MonoAccount in world_servers"),
        (7, true) => (cause::SERVER_FULL, "is overloaded"),
        _ => (LOGIN_REFUSED, "refused the account, giving no reason"),
    };
    Failure::new(cause, format!("game server {server} {words}"))
}

pub(super) fn nickname(refusal: NicknameRefused) -> Failure {
    let (cause, words) = match refusal.reason() {
        1 => (NAME_TAKEN, "is taken"),
        2 | 3 => (BAD_NAME, "is too like the login"),
        4 => (BAD_NAME, "is not allowed"),
        _ => (BAD_NAME, "was refused"),
    };
    Failure::new(cause, format!("the nickname {words}; give another in the accounts file's `nickname` column"))
}

/// Succeeds if the character was created. Only 2.68 has a `reason`, and it numbers the results after 2 one lower.
pub(super) fn creation(packet: CreationResult) -> Outcome {
    let (cause, words) = match (packet.result(), packet.reason()) {
        (0, None | Some(0)) => return Ok(()),
        (3, None) | (2, Some(2)) => (NAME_TAKEN, "the name is taken; give another in the `character` column"),
        (2, _) => (BAD_NAME, "the name is not allowed; a name has 4 to 20 letters, and only the first is a capital"),
        (4, None) | (3, Some(_)) => (NO_CHARACTER, "the account has too many characters"),
        (5, None) | (4, Some(_)) => (NO_CHARACTER, "the account may not play this breed; change the `breed` setting"),
        (6, None) | (5, Some(_)) => (NO_CHARACTER, "the server takes no new players"),
        (7, None) => (NO_CHARACTER, "the server is closed to this zone"),
        _ => (NO_CHARACTER, "the server gives no reason; check that `head` fits `breed` and `sex`"),
    };
    Err(Failure::new(cause, format!("cannot create the character: {words}")))
}
