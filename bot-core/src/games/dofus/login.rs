//! From the login server's greeting, over the hop to the game server, to the choice of a character.

use std::sync::Arc;

use bot_packets::bind::Either;

use super::causes::{CREDENTIALS_SCHEME, NO_SERVER};
use super::credentials::{AesKey, Greeting, Scheme, open_ticket};
use super::packets::login::clear_message::IdentifyInClear;
use super::packets::login::*;
use super::settings::{ClientVersion, Settings, Sex};
use super::{names, refusals};
use crate::{Failure, Link, Outcome, cause};

// A game server's status.
const STARTING: i64 = 2;
const ONLINE: i64 = 3;
const SAVING: i64 = 5;

// How the stock client says that it was installed, and what it runs on.
const BUNDLE_INSTALL: u8 = 1;
const ADOBE_AIR: u8 = 1;

const MAX_NAME_TRIES: u8 = 5;

/// What the bot is waiting for, in the order of a login.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Step {
    Greeting,
    Verdict,
    ServerList,
    ServerOnline,
    Ticket,
    GameGreeting,
    TicketVerdict,
    CharacterList,
    Creation,
    Selection,
    Map,
}

impl Step {
    fn awaited(self) -> &'static str {
        match self {
            Step::Greeting => "the login server's greeting",
            Step::Verdict => "the answer to its credentials",
            Step::ServerList => "the list of game servers",
            Step::ServerOnline => "a game server that is starting or saving",
            Step::Ticket => "the ticket",
            Step::GameGreeting => "the game server's greeting",
            Step::TicketVerdict => "the answer to its ticket",
            Step::CharacterList => "the list of characters",
            Step::Creation => "its new character",
            Step::Selection => "its character to load",
            Step::Map => "the map",
        }
    }
}

pub(super) struct Login {
    settings: Arc<Settings>,
    step: Step,
    is_queued: bool,
    /// One that came before the behaviour called `join`.
    greeting: Option<Greeting>,
    aes_key: AesKey,
    server: i64,
    ticket: String,
    name_tries: u8,
}

/// A list of bytes, signed or not.
fn bytes(list: impl Iterator<Item = i64>) -> Vec<u8> {
    list.map(|byte| byte as u8).collect()
}

impl Login {
    pub fn new(settings: Arc<Settings>) -> Login {
        Login {
            settings,
            step: Step::Greeting,
            is_queued: false,
            greeting: None,
            aes_key: AesKey::default(),
            server: 0,
            ticket: String::new(),
            name_tries: 0,
        }
    }

    pub fn greeted(&mut self, hello: Hello, link: &mut Link) -> Outcome {
        if self.step == Step::Greeting {
            self.greeting = Some(Greeting { salt: hello.salt().into(), key: bytes(hello.key()) });
        }
        if link.is_managed() { self.resume(link) } else { Ok(()) }
    }

    /// Answers the greeting, if one is waiting.
    pub fn resume(&mut self, link: &mut Link) -> Outcome {
        match self.greeting.take() {
            Some(greeting) => self.identify(&greeting, link),
            None => Ok(()),
        }
    }

    /// The server has gone on from its greeting. If that is still waiting, the behaviour has answered it itself.
    pub fn heard_answer(&mut self) {
        self.greeting = None;
        self.is_queued = false;
    }

    fn identify(&mut self, greeting: &Greeting, link: &mut Link) -> Outcome {
        let settings = &self.settings;
        self.step = Step::Verdict;
        // It travels in clear, so nothing is gained by drawing it from the system.
        self.aes_key = settings.aes_key.0.unwrap_or_else(|| std::array::from_fn(|_| link.random.u8(..)));
        let login = link.username().to_owned();
        let password = link.password()?.to_owned();
        if settings.credentials == Scheme::ClearMessage {
            return link.send(IdentifyInClear { lang: &settings.lang, username: &login, password: &password });
        }
        let credentials = settings.credentials.block(greeting, &login, &password, &self.aes_key)?;
        let ClientVersion { major, minor, release, revision } = settings.client_version;
        let version = StatedVersion { major, minor, release, revision, install: BUNDLE_INSTALL, technology: ADOBE_AIR };
        link.send(Identify { version, lang: &settings.lang, login: &login, credentials: &credentials })
    }

    pub fn queued(&mut self, packet: Queued) -> Outcome {
        self.is_queued = packet.position() > 0;
        Ok(())
    }

    /// A name that the user gave is never changed.
    fn may_rename(&self, column: &str, link: &Link) -> bool {
        link.account(column).is_none() && self.name_tries < MAX_NAME_TRIES
    }

    fn next_name(&mut self, column: &str, link: &mut Link) -> String {
        self.name_tries = self.name_tries.saturating_add(1);
        let login = link.username().to_owned();
        match link.account(column) {
            Some(name) => name.into(),
            None if self.name_tries == 1 => names::from_login(&login),
            None => names::variant(&login, &mut link.random),
        }
    }

    pub fn propose_nickname(&mut self, link: &mut Link) -> Outcome {
        let nickname = self.next_name("nickname", link);
        link.send(ChooseNickname { nickname: &nickname })
    }

    pub fn nickname_refused(&mut self, refusal: NicknameRefused, link: &mut Link) -> Outcome {
        if self.may_rename("nickname", link) { self.propose_nickname(link) } else { Err(refusals::nickname(refusal)) }
    }

    pub fn identified(&mut self, link: &mut Link) -> Outcome {
        self.step = Step::ServerList;
        self.name_tries = 0;
        link.phase("identified");
        Ok(())
    }

    pub fn servers_listed(&mut self, list: ServerList, link: &mut Link) -> Outcome {
        if self.step >= Step::Ticket {
            return Ok(());
        }
        let server = choose_server(list, self.settings.server)?;
        self.select(server, link)
    }

    pub fn server_changed(&mut self, packet: ServerChanged, link: &mut Link) -> Outcome {
        let server = packet.server();
        if self.step == Step::ServerOnline && server.id() == self.server {
            self.select(server, link)?;
        }
        Ok(())
    }

    fn select(&mut self, server: GameServer, link: &mut Link) -> Outcome {
        self.server = server.id();
        match server.status() {
            ONLINE => {
                self.step = Step::Ticket;
                link.send(SelectServer { server: self.server })
            }
            STARTING | SAVING => {
                self.step = Step::ServerOnline;
                Ok(())
            }
            status => Err(refusals::server_status(self.server, status)),
        }
    }

    pub fn server_refused(&self, refusal: ServerRefused) -> Outcome {
        if refusal.server() == self.server {
            return Err(refusals::selection(refusal, &self.settings.client_version));
        }
        Ok(())
    }

    /// Takes the ticket to the game server.
    pub fn hop(&mut self, packet: Ticket, link: &mut Link) -> Outcome {
        if self.step > Step::Ticket {
            return Ok(());
        }
        self.ticket = self.read_ticket(packet).ok_or_else(|| {
            Failure::new(CREDENTIALS_SCHEME, "the server's ticket cannot be read; check the `credentials` setting")
        })?;
        let port = match packet.ports() {
            Either::Left(port) => Some(port),
            Either::Right(mut ports) => ports.next(),
        };
        let port = port.ok_or_else(|| Failure::new(cause::PROTOCOL, "the login server names no game server's port"))?;
        self.step = Step::GameGreeting;
        link.phase("ticket");
        // Giny writes a port over 32,767 as a negative number.
        link.redial(packet.address(), port as u16)
    }

    fn read_ticket(&self, packet: Ticket) -> Option<String> {
        let mut ticket = match packet.ticket() {
            Either::Left(text) => Vec::from(text),
            Either::Right(list) => bytes(list),
        };
        // A recording holds stars in place of the ticket, and must replay all the same.
        let is_masked = !ticket.is_empty() && ticket.iter().all(|&byte| byte == b'*');
        if self.settings.credentials == Scheme::Aes && !is_masked {
            ticket = open_ticket(&self.aes_key, &ticket)?;
        }
        String::from_utf8(ticket).ok()
    }

    pub fn show_ticket(&mut self, link: &mut Link) -> Outcome {
        if self.step == Step::Greeting {
            let message = "this is a game server; give the login server's port in --target";
            return Err(Failure::new(cause::PROTOCOL, message));
        }
        self.step = Step::TicketVerdict;
        link.send(ShowTicket { lang: &self.settings.lang, ticket: &self.ticket })
    }

    pub fn admitted(&mut self, link: &mut Link) -> Outcome {
        self.step = Step::CharacterList;
        link.phase("admitted");
        link.send(ListCharacters {})
    }

    pub fn characters_listed(&mut self, list: CharacterList, link: &mut Link) -> Outcome {
        if self.step >= Step::Selection {
            return Ok(());
        }
        let wanted = link.account("character");
        let is_wanted = |character: &Character| {
            // Giny puts the name of a staff member's character in brackets.
            let name = character.name().trim_matches(['[', ']']);
            wanted.is_none_or(|wanted| wanted.eq_ignore_ascii_case(name))
        };
        match list.characters().find(is_wanted) {
            Some(character) => {
                self.step = Step::Selection;
                link.send(SelectCharacter { id: character.id() })
            }
            None if self.step == Step::Creation => Ok(()),
            None if self.settings.create_character => self.create_character(link),
            None => {
                let message = "the account has no such character, and `create_character` is off";
                Err(Failure::new(cause::NO_CHARACTER, message))
            }
        }
    }

    fn create_character(&mut self, link: &mut Link) -> Outcome {
        self.step = Step::Creation;
        let name = self.next_name("character", link);
        link.send(CreateCharacter {
            name: &name,
            breed: self.settings.breed.get(),
            is_female: self.settings.sex == Sex::Female,
            colors: self.settings.colors.to_vec(),
            head: self.settings.head(),
        })
    }

    pub fn creation_result(&mut self, result: CreationResult, link: &mut Link) -> Outcome {
        let Err(refusal) = refusals::creation(result) else { return Ok(()) };
        let is_about_name = [cause::NAME_TAKEN, cause::BAD_NAME].contains(&refusal.cause);
        if is_about_name && self.may_rename("character", link) { self.create_character(link) } else { Err(refusal) }
    }

    pub fn character_refused(&self) -> Outcome {
        // Giny selects a character that is new or in a fight by itself, and then refuses our choice.
        if self.step == Step::Map {
            return Ok(());
        }
        Err(Failure::new(cause::NO_CHARACTER, "the server does not let this character be played"))
    }

    pub fn character_selected(&mut self, link: &mut Link) -> Outcome {
        self.step = Step::Map;
        link.phase("selected");
        // Creating a character uses the same link between Stump's servers as the next bot's ticket would.
        link.accepted();
        link.send(EnterGame {})
    }

    /// Says at which step a login ended, and the limit that is the likely cause.
    pub fn explain(&self, failure: &mut Failure) {
        if [cause::REFUSED, cause::UNREACHABLE].contains(&failure.cause) && self.step == Step::GameGreeting {
            failure.message += " (the login server gave a ticket for this game server)";
        }
        if ![cause::TIMEOUT, cause::STILL_JOINING, cause::CLOSED].contains(&failure.cause) {
            return;
        }
        failure.message += "; the bot was waiting for ";
        if self.is_queued {
            failure.message += "its turn in the server's queue; spread the logins with --ramp";
        } else {
            failure.message += self.step.awaited();
        }
        match self.step {
            Step::Greeting => self.blame_address_limit("auth_config.xml", failure),
            Step::GameGreeting => self.blame_address_limit("world_config.xml", failure),
            Step::Ticket if failure.cause == cause::CLOSED => {
                failure.message += ". Stump under Mono can close before it has sent one: see docs/dofus.md";
            }
            _ => {}
        }
    }

    fn blame_address_limit(&self, file: &str, failure: &mut Failure) {
        if let Some(most) = self.settings.limits.connections_per_address {
            failure.message += &format!(
                ". Stump ignores connections beyond {most} from one address: raise MaxIPConnexions in its {file}"
            );
        }
    }
}

/// The server with the `wanted` id. For 0, one that has the account's characters, and then one that is online.
fn choose_server(list: ServerList<'_>, wanted: u16) -> Outcome<GameServer<'_>> {
    let rank = |server: &GameServer| {
        let readiness = match server.status() {
            ONLINE => 0,
            STARTING | SAVING => 1,
            _ => 2,
        };
        (server.characters() == 0, readiness)
    };
    let chosen = match wanted {
        0 => list.servers().filter(GameServer::is_selectable).min_by_key(rank),
        _ => list.servers().find(|server| server.id() == i64::from(wanted)),
    };
    chosen.ok_or_else(|| {
        let ids: Vec<String> = list.servers().map(|server| server.id().to_string()).collect();
        if wanted == 0 || ids.is_empty() {
            return Failure::new(NO_SERVER, "the login server lists no game server that can be selected");
        }
        Failure::new(NO_SERVER, format!("there is no game server {wanted}, only {}", ids.join(", ")))
    })
}
