//! From the server's greeting to the world: version, account, character.

use std::time::{Duration, Instant};

use bot_packets::{Packet, Value, fields};

use super::settings::Settings;
use super::{integer, refusals, text};
use crate::{Failure, Link, Outcome, cause};

const VERSION_ACCEPTED: i64 = 1;
const NO_SUCH_ACCOUNT: i64 = 3;
const ACCOUNT_CREATED: i64 = 8;
const ENTERED: i64 = 4;

/// What the server is waiting for.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
enum Step {
    #[default]
    Greeting,
    Version,
    Login,
    NewAccount,
    NewCharacter,
    /// With the character's index.
    StartGame(i64),
    Loading,
    /// The bot has been in the world. After a log-out, what comes next is the behaviour's choice.
    Done,
}

/// Follows the login whoever drives it, so that `join` can take over from a script at any step.
#[derive(Default)]
pub(super) struct Login {
    step: Step,
    has_new_account: bool,
    /// When the server will take the `StartGame` that it has put off.
    retry_at: Option<Instant>,
}

fn character_name(link: &Link) -> &str {
    link.account("character").filter(|name| !name.is_empty()).unwrap_or(link.username())
}

fn is_legal_name(name: &str) -> bool {
    let is_legal = |it: char| it.is_ascii_alphanumeric() || matches!(it, '_' | '\u{4e00}'..='\u{9fa5}');
    (3..=15).contains(&name.chars().count()) && name.chars().all(is_legal)
}

/// The character that the account names. If it names none, the one named like the account, or else the first.
fn choose(characters: Value, link: &Link) -> Step {
    let name = character_name(link);
    let named = characters.children().find(|it| text(*it, "Name").eq_ignore_ascii_case(name));
    let chosen = named.or_else(|| characters.children().next().filter(|_| link.account("character") != Some(name)));
    chosen.map_or(Step::NewCharacter, |character| Step::StartGame(integer(character, "Index")))
}

impl Login {
    /// Sends what the current step calls for.
    pub fn request(&self, settings: &Settings, link: &mut Link) -> Outcome {
        match self.step {
            // Without a password the connection would only cost its address a block.
            Step::Greeting => link.password().map(drop),
            Step::Version => {
                link.send_named("ClientVersion", fields! { VersionHash: settings.hash.unwrap_or_default().to_vec() })
            }
            Step::NewAccount if !settings.create_account => Err(refusals::failure(refusals::NO_ACCOUNT)),
            Step::Login | Step::NewAccount => {
                let (account, password) = (link.username().to_owned(), link.password()?.to_owned());
                let packet = if self.step == Step::Login { "Login" } else { "NewAccount" };
                link.send_named(packet, fields! { AccountID: account, Password: password })
            }
            Step::NewCharacter if !settings.create_character => Err(refusals::failure(refusals::NO_CHARACTER)),
            // A refused name would use up one of the address's few attempts.
            Step::NewCharacter if settings.stock_limits && !is_legal_name(character_name(link)) => {
                Err(refusals::failure(refusals::BAD_NAME))
            }
            Step::NewCharacter => {
                let (name, class, gender) = (character_name(link).to_owned(), settings.class, settings.gender);
                link.send_named("NewCharacter", fields! { Name: name, Class: class as u8, Gender: gender as u8 })
            }
            Step::StartGame(index) => link.send_named("StartGame", fields! { CharacterIndex: index }),
            Step::Loading | Step::Done => Ok(()),
        }
    }

    pub fn answered(&mut self, packet: &Packet, settings: &Settings, link: &mut Link) -> Outcome {
        let (step, phase) = match (&*packet.def.name, integer(packet.fields, "Result")) {
            _ if self.step == Step::Done => return Ok(()),
            ("Connected", _) => (Step::Version, "greeted"),
            ("ClientVersion", VERSION_ACCEPTED) => (Step::Login, "version"),
            ("Login", NO_SUCH_ACCOUNT) if !self.has_new_account => (Step::NewAccount, "no_account"),
            ("NewAccount", ACCOUNT_CREATED) => {
                self.has_new_account = true;
                (Step::Login, "new_account")
            }
            ("LoginSuccess", _) => {
                link.accepted();
                (choose(packet.get("Characters"), link), "accepted")
            }
            ("NewCharacterSuccess", _) => (Step::StartGame(integer(packet.get("CharInfo"), "Index")), "new_character"),
            ("StartGame", ENTERED) => (Step::Loading, "started"),
            _ if !link.is_managed() => return Ok(()),
            ("StartGameDelay", _) => {
                let delay = integer(packet.fields, "Milliseconds").max(0).unsigned_abs();
                self.retry_at = link.now().checked_add(Duration::from_millis(delay));
                return Ok(());
            }
            _ => return Err(refusals::of(packet)),
        };
        self.step = step;
        link.phase(phase);
        if link.is_managed() { self.request(settings, link) } else { Ok(()) }
    }

    pub fn finish(&mut self, link: &mut Link) {
        if std::mem::replace(&mut self.step, Step::Done) != Step::Done {
            link.phase("placed");
        }
    }

    pub fn due(&self) -> Option<Instant> {
        self.retry_at
    }

    pub fn tick(&mut self, settings: &Settings, link: &mut Link) -> Outcome {
        self.retry_at.take_if(|time| *time <= link.now()).map_or(Ok(()), |_| self.request(settings, link))
    }

    pub fn explain(&self, failure: &mut Failure) {
        let is_late = matches!(failure.cause, cause::TIMEOUT | cause::STILL_JOINING);
        if !is_late && failure.cause != cause::CLOSED {
            return;
        }
        failure.message += match self.step {
            Step::Greeting if is_late => {
                failure.cause = cause::SERVER_FULL;
                ": it sent no greeting, as when it is full; raise MaxUser in its Setup.ini"
            }
            Step::Greeting => {
                failure.cause = "address_blocked".into();
                " before its greeting, so it blocks this address: for 5 s after each connection (IPBlockSeconds), \
                 beyond MaxIP connections, or for 24 h after a broken limit (Clear Blocked IPs in its menu)"
            }
            Step::Version => " (at the version check)",
            Step::Login => " (at the login)",
            Step::NewAccount => " (while creating the account)",
            Step::NewCharacter => " (while creating the character)",
            Step::StartGame(_) | Step::Loading => " (while entering the world; do its packet ids differ from ours?)",
            Step::Done if is_late => "",
            Step::Done => " with no reason, as it does beyond MaxPacket, after TimeOut or for a body it cannot read",
        };
    }
}
