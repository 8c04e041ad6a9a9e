//! The servers' refusal codes, as causes in plain words.

use std::time::{Duration, UNIX_EPOCH};

use bot_packets::Packet;

use super::number;
use super::settings::ClientVersion;
use crate::Failure;
use crate::cause::{self, BAD_NAME};

pub(super) const NAME_TAKEN: crate::Cause = crate::Cause::passing("name_taken");
pub(super) const NO_CHARACTER: crate::Cause = crate::Cause::passing("no_character");
pub(super) const NO_SERVER: crate::Cause = crate::Cause::passing("no_server");
const UNAVAILABLE: crate::Cause = crate::Cause::passing("server_unavailable");
const RESTRICTED: crate::Cause = crate::Cause::passing("account_restricted");
const LOGIN_REFUSED: crate::Cause = crate::Cause::passing("login_refused");

/// The selection codes were renumbered somewhere before this minor version.
const LATE_CODES_FROM: u8 = 68;
const LAST_SECOND_OF_9999: u64 = 253_402_300_799;

pub(super) fn identification(packet: &Packet) -> Failure {
    let code = number(packet.get("reason"));
    let (cause, words) = match code {
        1 => (cause::WRONG_VERSION, "the server wants another client version"),
        2 => (cause::WRONG_PASSWORD, "the password is wrong or the account does not exist"),
        3 => (cause::BANNED, "the account or the address is banned"),
        4 => (cause::KICKED, "the server kicked the account"),
        5 => (UNAVAILABLE, "the server is in maintenance"),
        6 => (crate::Cause::passing("address_limit"), "too many accounts are connected from this address"),
        7 => (cause::TIMEOUT, "the server says that the login took too long"),
        8 | 13 => (cause::BANNED, "the server takes no logins from this address"),
        9 => (cause::WRONG_PASSWORD, "the account's password has been reset"),
        10 => (RESTRICTED, "the account's e-mail address is not validated"),
        11 => (RESTRICTED, "the account's one-time code has run out"),
        12 => (cause::BANNED, "the account is locked"),
        14 => (RESTRICTED, "the account needs a security certificate"),
        15 => (cause::ALREADY_ONLINE, "the account is already connected"),
        53 => (UNAVAILABLE, "the login service is unavailable"),
        61 | 62 => (RESTRICTED, "the account's link to an external account was refused"),
        _ => return Failure::new(LOGIN_REFUSED, format!("the login was refused, with code {code}")),
    };
    let mut message = words.to_owned();
    let required = packet.get("requiredVersion");
    if !required.is_null() {
        let parts: Vec<_> = required.children().take(3).map(|part| number(part).to_string()).collect();
        message += &format!("; add --game client_version={}", parts.join("."));
    }
    // Stump counts seconds, and later servers milliseconds.
    let end = number(packet.get("banEndDate")).max(0) as u64;
    if let seconds @ 1..=LAST_SECOND_OF_9999 = if end > LAST_SECOND_OF_9999 { end / 1000 } else { end } {
        message += &format!(" until {}", humantime::format_rfc3339(UNIX_EPOCH + Duration::from_secs(seconds)));
    }
    Failure::new(cause, message)
}

pub(super) fn server_status(server: i64, status: i64) -> Failure {
    let (cause, words) = match status {
        1 => (UNAVAILABLE, "offline"),
        2 => (UNAVAILABLE, "starting"),
        3 | 4 => (UNAVAILABLE, "closed to logins"),
        5 => (UNAVAILABLE, "saving"),
        6 => (UNAVAILABLE, "stopping"),
        7 => (cause::SERVER_FULL, "full"),
        _ => (UNAVAILABLE, "in an unknown state"),
    };
    Failure::new(cause, format!("game server {server} is {words}"))
}

pub(super) fn selection(packet: &Packet, version: &ClientVersion) -> Failure {
    let (server, code) = (number(packet.get("serverId")), number(packet.get("error")));
    let (cause, words) = match (code, version.minor >= LATE_CODES_FROM) {
        (0, _) => return server_status(server, number(packet.get("serverStatus"))),
        (2, _) => (RESTRICTED, "is closed to this account"),
        (3, false) => (RESTRICTED, "is for another community"),
        (4, false) => (RESTRICTED, "is closed to this location"),
        (5, false) | (3, true) => (RESTRICTED, "is for subscribers only"),
        (6, false) | (4, true) => (RESTRICTED, "is for regular players only"),
        (5 | 6, true) => (
            crate::Cause::passing("address_limit"),
            "takes one account from an address; turn off MonoAccount in world_servers",
        ),
        (7, true) => (cause::SERVER_FULL, "is overloaded"),
        _ => (LOGIN_REFUSED, "refused the account, giving no reason"),
    };
    Failure::new(cause, format!("game server {server} {words}"))
}

pub(super) fn nickname(packet: &Packet) -> Failure {
    let (cause, words) = match number(packet.get("reason")) {
        1 => (NAME_TAKEN, "is taken"),
        2 | 3 => (BAD_NAME, "is too like the login"),
        4 => (BAD_NAME, "is not allowed"),
        _ => (BAD_NAME, "was refused"),
    };
    Failure::new(cause, format!("the nickname {words}; give another in the accounts file's `nickname` column"))
}

/// `None` if the character was created. Only 2.68 has a `reason`, and it numbers the results after 2 one lower.
pub(super) fn creation(packet: &Packet) -> Option<Failure> {
    let (cause, words) = match (number(packet.get("result")), packet.get("reason").as_i64()) {
        (0, None | Some(0)) => return None,
        (3, None) | (2, Some(2)) => (NAME_TAKEN, "the name is taken; give another in the `character` column"),
        (2, _) => (BAD_NAME, "the name is not allowed; a name has 4 to 20 letters, and only the first is a capital"),
        (4, None) | (3, Some(_)) => (NO_CHARACTER, "the account has too many characters"),
        (5, None) | (4, Some(_)) => (NO_CHARACTER, "the account may not play this breed; change the `breed` setting"),
        (6, None) | (5, Some(_)) => (NO_CHARACTER, "the server takes no new players"),
        (7, None) => (NO_CHARACTER, "the server is closed to this zone"),
        _ => (NO_CHARACTER, "the server gives no reason; check that `head` fits `breed` and `sex`"),
    };
    Some(Failure::new(cause, format!("cannot create the character: {words}")))
}
