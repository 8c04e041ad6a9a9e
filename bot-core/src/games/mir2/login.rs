//! From the server's greeting to the world: version, account, character.

use std::time::{Duration, Instant};

use super::packets::{
    CharacterCreated, ClientVersion, EntryDelayed, LogIn, LoggedIn, LoginResult, NewAccount, NewCharacter, StartGame,
};
use super::settings::Settings;
use super::{causes, refusals};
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
    let is_legal = |letter: char| letter.is_ascii_alphanumeric() || matches!(letter, '_' | '\u{4e00}'..='\u{9fa5}');
    (3..=15).contains(&name.chars().count()) && name.chars().all(is_legal)
}

/// The character that the account names. If it names none, the one named like the account, or else the first.
fn choose(packet: LoggedIn, link: &Link) -> Step {
    let name = character_name(link);
    let mut chosen = packet.characters().find(|character| character.name().eq_ignore_ascii_case(name));
    if chosen.is_none() && link.account("character") != Some(name) {
        chosen = packet.characters().next();
    }
    chosen.map_or(Step::NewCharacter, |character| Step::StartGame(character.index()))
}

fn create_character(settings: &Settings, link: &mut Link) -> Outcome {
    if !settings.create_character {
        return Err(refusals::no_character());
    }
    let name = character_name(link).to_owned();
    // A refused name would use up one of the address's few attempts.
    if settings.stock_limits && !is_legal_name(&name) {
        return Err(refusals::bad_name());
    }
    link.send(NewCharacter { name: &name, class: settings.class as u8, gender: settings.gender as u8 })
}

impl Login {
    /// Sends what the current step calls for.
    pub fn request(&self, settings: &Settings, link: &mut Link) -> Outcome {
        match self.step {
            // Without a password the connection would only cost its address a block.
            Step::Greeting => link.password().map(drop),
            Step::Version => link.send(ClientVersion { hash: &settings.hash.unwrap_or_default() }),
            Step::NewAccount if !settings.create_account => Err(refusals::no_account()),
            Step::Login | Step::NewAccount => {
                let account = &link.username().to_owned();
                let password = &link.password()?.to_owned();
                if self.step == Step::Login {
                    link.send(LogIn { account, password })
                } else {
                    link.send(NewAccount { account, password })
                }
            }
            Step::NewCharacter => create_character(settings, link),
            Step::StartGame(character) => link.send(StartGame { character }),
            Step::Loading | Step::Done => Ok(()),
        }
    }

    /// Ends the phase of that name, and takes the next step unless the script does.
    fn advance(&mut self, phase: &str, next: Step, settings: &Settings, link: &mut Link) -> Outcome {
        if self.step == Step::Done {
            return Ok(());
        }
        self.step = next;
        link.phase(phase);
        if link.is_managed() { self.request(settings, link) } else { Ok(()) }
    }

    /// Whether the session, and not the script, deals with what goes wrong.
    fn is_in_charge(&self, link: &Link) -> bool {
        self.step != Step::Done && link.is_managed()
    }

    pub fn refuse(&self, failure: Failure, link: &Link) -> Outcome {
        if self.is_in_charge(link) { Err(failure) } else { Ok(()) }
    }

    pub fn greeted(&mut self, settings: &Settings, link: &mut Link) -> Outcome {
        self.advance("greeted", Step::Version, settings, link)
    }

    pub fn result(&mut self, result: LoginResult, settings: &Settings, link: &mut Link) -> Outcome {
        match (result.packet_name(), result.code()) {
            ("ClientVersion", VERSION_ACCEPTED) => self.advance("version", Step::Login, settings, link),
            ("Login", NO_SUCH_ACCOUNT) if !self.has_new_account => {
                self.advance("no_account", Step::NewAccount, settings, link)
            }
            ("NewAccount", ACCOUNT_CREATED) => {
                self.has_new_account = true;
                self.advance("new_account", Step::Login, settings, link)
            }
            ("StartGame", ENTERED) => self.advance("started", Step::Loading, settings, link),
            _ => self.refuse(refusals::login_refused(result), link),
        }
    }

    pub fn logged_in(&mut self, packet: LoggedIn, settings: &Settings, link: &mut Link) -> Outcome {
        if self.step != Step::Done {
            link.accepted();
        }
        self.advance("accepted", choose(packet, link), settings, link)
    }

    pub fn created(&mut self, packet: CharacterCreated, settings: &Settings, link: &mut Link) -> Outcome {
        self.advance("new_character", Step::StartGame(packet.character().index()), settings, link)
    }

    pub fn delayed(&mut self, packet: EntryDelayed, link: &Link) {
        if self.is_in_charge(link) {
            let delay = Duration::from_millis(packet.milliseconds().max(0).unsigned_abs());
            self.retry_at = link.now().checked_add(delay);
        }
    }

    pub fn finish(&mut self, link: &mut Link) {
        if self.step != Step::Done {
            self.step = Step::Done;
            link.phase("placed");
        }
    }

    pub fn due(&self) -> Option<Instant> {
        self.retry_at
    }

    pub fn tick(&mut self, settings: &Settings, link: &mut Link) -> Outcome {
        if self.retry_at.take_if(|time| *time <= link.now()).is_some() {
            self.request(settings, link)?;
        }
        Ok(())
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
                failure.cause = causes::ADDRESS_BLOCKED;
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
