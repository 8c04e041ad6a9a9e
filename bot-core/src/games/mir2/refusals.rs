//! The server's result codes, as causes and plain words.

use bot_packets::Packet;

use super::{integer, text};
use crate::{Failure, cause};

pub(super) const NO_ACCOUNT: Refusal =
    ("no_account", "there is no such account; add --game create_account=true to have it made");
pub(super) const NO_CHARACTER: Refusal =
    ("no_character", "the account has no such character; add --game create_character=true to have it made");
pub(super) const BAD_NAME: Refusal = (
    cause::BAD_NAME.name(),
    "a character's name is 3 to 15 letters, digits, `_` or Chinese characters, and not one that the server forbids",
);

/// A cause and its message.
type Refusal = (&'static str, &'static str);

pub(super) fn failure((cause, message): Refusal) -> Failure {
    Failure::new(cause, message)
}

fn refusal(packet: &str, code: i64) -> Option<Refusal> {
    Some(match (packet, code) {
        ("ClientVersion", 0) => (
            cause::WRONG_VERSION.name(),
            "the server refuses this client version; give its client with --game client_file=PATH or \
             version_hash=MD5, or set CheckVersion=False in its Setup.ini",
        ),
        ("Login", 0) => ("login_disabled", "logins are switched off; set AllowLogin=True in the server's Setup.ini"),
        ("Login" | "NewAccount", 1) => ("bad_account", "an account's name is 3 to 15 ASCII letters or digits"),
        ("Login" | "NewAccount", 2) => ("bad_password", "a password is 5 to 15 ASCII letters or digits"),
        ("Login", 3) => ("no_account", "there is no such account"),
        ("Login", 4) => {
            (cause::WRONG_PASSWORD.name(), "wrong password; the sixth in a row bans the account for 2 minutes")
        }
        ("Login", 5) => ("password_expired", "the account's password must be changed before it can log in"),
        ("NewAccount", 0) => (
            "creation_refused",
            "the server makes no account: AllowNewAccount is off in its Setup.ini, or this address has used its \
             attempts and is now blocked for 24 h (restart the server; the limit is AccountsMade in Envir.cs)",
        ),
        ("NewAccount", 3) => ("bad_account", "the server refuses the new account's e-mail address"),
        ("NewAccount", 4) => ("bad_account", "the server refuses the new account's user name"),
        ("NewAccount", 5) => ("bad_account", "the server refuses the new account's secret question"),
        ("NewAccount", 6) => ("bad_account", "the server refuses the new account's secret answer"),
        ("NewAccount", 7) => ("account_taken", "someone else has just created an account of that name"),
        ("NewCharacter", 0) => (
            "creation_refused",
            "the server makes no character: AllowNewCharacter is off in its Setup.ini, or this address has used its \
             attempts and is now blocked for 24 h (restart the server; the limit is CharactersMade in Envir.cs)",
        ),
        ("NewCharacter", 1) => BAD_NAME,
        ("NewCharacter", 2) => ("bad_character", "the server refuses that gender"),
        ("NewCharacter", 3) => {
            ("bad_character", "the server refuses that class; see AllowCreateAssassin and AllowCreateArcher")
        }
        ("NewCharacter", 4) => ("characters_full", "the account has four characters already"),
        ("NewCharacter", 5) => {
            ("name_taken", "another account has a character of that name; give the account a `character` column")
        }
        ("StartGame", 0) => (
            "entry_disabled",
            "entering the world is switched off, as on a new server; set AllowStartGame=True in its Setup.ini",
        ),
        ("StartGame", 1) => ("not_logged_in", "the server no longer counts the account as logged in"),
        ("StartGame", 2) => ("no_character", "the server does not find the character"),
        ("StartGame", 3) => ("no_start_point", "the server's maps have no usable start point"),
        ("Disconnect", 0) => ("shutdown", "the server is shutting down"),
        ("Disconnect", 1) => (cause::DISPLACED.name(), "the account has logged in elsewhere"),
        ("Disconnect", 2) => {
            (cause::KICKED.name(), "kicked for a bad packet, such as an overlong chat line or NPC key")
        }
        ("Disconnect", 3) => ("server_crashed", "the server has crashed"),
        ("Disconnect", 4 | 6) => (cause::KICKED.name(), "kicked by an administrator"),
        ("Disconnect", 5) => (cause::SERVER_FULL.name(), "too many connections; raise MaxUser and MaxIP in Setup.ini"),
        _ => return None,
    })
}

/// Why this packet ends the login or the connection.
pub(super) fn of(packet: &Packet) -> Failure {
    let (name, fields) = (&*packet.def.name, packet.fields);
    let banned = |what| Failure::new(cause::BANNED, format!("the {what} is banned: {}", text(fields, "Reason")));
    let (field, cause) = match name {
        "LoginBanned" => return banned("account"),
        "StartGameBanned" => return banned("character"),
        "Disconnect" => ("Reason", cause::KICKED.name()),
        _ => ("Result", "login_refused"),
    };
    let code = integer(fields, field);
    let unknown = || Failure::new(cause, format!("the server sent {name} with the unknown code {code}"));
    refusal(name, code).map_or_else(unknown, failure)
}
