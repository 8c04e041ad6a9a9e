//! The server's result codes, as causes and plain words.

use super::causes;
use super::packets::{Banned, Disconnected, LoginResult};
use crate::{Cause, Failure, cause};

pub(super) fn no_account() -> Failure {
    Failure::new(causes::NO_ACCOUNT, "there is no such account; add --game create_account=true to have it made")
}

pub(super) fn no_character() -> Failure {
    let message = "the account has no such character; add --game create_character=true to have it made";
    Failure::new(cause::NO_CHARACTER, message)
}

pub(super) fn bad_name() -> Failure {
    let message =
        "a character's name is 3 to 15 letters, digits, `_` or Chinese characters, and not one that the server forbids";
    Failure::new(cause::BAD_NAME, message)
}

pub(super) fn banned(packet: Banned) -> Failure {
    let what = if packet.packet_name() == "LoginBanned" { "account" } else { "character" };
    Failure::new(cause::BANNED, format!("the {what} is banned: {}", packet.reason()))
}

pub(super) fn login_refused(result: LoginResult) -> Failure {
    describe(result.packet_name(), result.code(), cause::LOGIN_REFUSED)
}

pub(super) fn disconnected(packet: Disconnected) -> Failure {
    describe(packet.packet_name(), packet.reason(), cause::KICKED)
}

/// `fallback` is the cause for a code that stock servers lack.
fn describe(packet: &str, code: i64, fallback: Cause) -> Failure {
    let unknown = || Failure::new(fallback, format!("the server sent {packet} with the unknown code {code}"));
    known(packet, code).unwrap_or_else(unknown)
}

fn known(packet: &str, code: i64) -> Option<Failure> {
    let (cause, message) = match (packet, code) {
        ("ClientVersion", 0) => (
            cause::WRONG_VERSION,
            "the server refuses this client version; give its client with --game client_file=PATH or \
             version_hash=MD5, or set CheckVersion=False in its Setup.ini",
        ),
        ("Login", 0) => {
            (causes::LOGIN_DISABLED, "logins are switched off; set AllowLogin=True in the server's Setup.ini")
        }
        ("Login" | "NewAccount", 1) => (causes::BAD_ACCOUNT, "an account's name is 3 to 15 ASCII letters or digits"),
        ("Login" | "NewAccount", 2) => (causes::BAD_PASSWORD, "a password is 5 to 15 ASCII letters or digits"),
        ("Login", 3) => (causes::NO_ACCOUNT, "there is no such account"),
        ("Login", 4) => (cause::WRONG_PASSWORD, "wrong password; the sixth in a row bans the account for 2 minutes"),
        ("Login", 5) => (causes::PASSWORD_EXPIRED, "the account's password must be changed before it can log in"),
        ("NewAccount", 0) => (
            cause::CREATION_REFUSED,
            "the server makes no account: AllowNewAccount is off in its Setup.ini, or this address has used its \
             attempts and is now blocked for 24 h (restart the server; the limit is AccountsMade in Envir.cs)",
        ),
        ("NewAccount", 3) => (causes::BAD_ACCOUNT, "the server refuses the new account's e-mail address"),
        ("NewAccount", 4) => (causes::BAD_ACCOUNT, "the server refuses the new account's user name"),
        ("NewAccount", 5) => (causes::BAD_ACCOUNT, "the server refuses the new account's secret question"),
        ("NewAccount", 6) => (causes::BAD_ACCOUNT, "the server refuses the new account's secret answer"),
        ("NewAccount", 7) => (causes::ACCOUNT_TAKEN, "someone else has just created an account of that name"),
        ("NewCharacter", 0) => (
            cause::CREATION_REFUSED,
            "the server makes no character: AllowNewCharacter is off in its Setup.ini, or this address has used its \
             attempts and is now blocked for 24 h (restart the server; the limit is CharactersMade in Envir.cs)",
        ),
        ("NewCharacter", 1) => return Some(bad_name()),
        ("NewCharacter", 2) => (causes::BAD_CHARACTER, "the server refuses that gender"),
        ("NewCharacter", 3) => {
            (causes::BAD_CHARACTER, "the server refuses that class; see AllowCreateAssassin and AllowCreateArcher")
        }
        ("NewCharacter", 4) => (causes::CHARACTERS_FULL, "the account has four characters already"),
        ("NewCharacter", 5) => {
            (cause::NAME_TAKEN, "another account has a character of that name; give the account a `character` column")
        }
        ("StartGame", 0) => (
            causes::ENTRY_DISABLED,
            "entering the world is switched off, as on a new server; set AllowStartGame=True in its Setup.ini",
        ),
        ("StartGame", 1) => (causes::NOT_LOGGED_IN, "the server no longer counts the account as logged in"),
        ("StartGame", 2) => (cause::NO_CHARACTER, "the server does not find the character"),
        ("StartGame", 3) => (causes::NO_START_POINT, "the server's maps have no usable start point"),
        ("Disconnect", 0) => (causes::SHUTDOWN, "the server is shutting down"),
        ("Disconnect", 1) => (cause::DISPLACED, "the account has logged in elsewhere"),
        ("Disconnect", 2) => (cause::KICKED, "kicked for a bad packet, such as an overlong chat line or NPC key"),
        ("Disconnect", 3) => (causes::SERVER_CRASHED, "the server has crashed"),
        ("Disconnect", 4 | 6) => (cause::KICKED, "kicked by an administrator"),
        ("Disconnect", 5) => (cause::SERVER_FULL, "too many connections; raise MaxUser and MaxIP in Setup.ini"),
        _ => return None,
    };
    Some(Failure::new(cause, message))
}
