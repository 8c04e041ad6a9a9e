//! From the login server's greeting, over the hop to the game server, to the choice of a character.

use bot_packets::{Packet, Value, fields};

use super::credentials::{AesKey, Greeting, Scheme, open_ticket};
use super::refusals::{self, NAME_TAKEN, NO_CHARACTER, NO_SERVER};
use super::settings::{ClientVersion, Settings, Sex};
use super::{bytes, names, number};
use crate::{Failure, Link, Outcome, cause};

const STARTING: i64 = 2;
const ONLINE: i64 = 3;
const SAVING: i64 = 5;
const MAX_NAME_TRIES: u8 = 5;

/// What the bot is waiting for, in the order of a login.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Step {
    #[default]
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

#[derive(Default)]
pub(super) struct Login {
    step: Step,
    is_queued: bool,
    /// One that came before the behaviour called `join`.
    greeting: Option<Greeting>,
    aes_key: AesKey,
    server: i64,
    ticket: String,
    name_tries: u8,
}

impl Login {
    pub fn resume(&mut self, settings: &Settings, link: &mut Link) -> Outcome {
        self.greeting.take().map_or(Ok(()), |greeting| self.identify(&greeting, settings, link))
    }

    pub fn packet(&mut self, packet: &Packet, settings: &Settings, link: &mut Link) -> Outcome {
        let name = super::session::root_name(packet);
        if name == "HelloConnectMessage" && self.step == Step::Greeting {
            let salt = packet.get("salt").as_str().unwrap_or_default().into();
            self.greeting = Some(Greeting { salt, key: bytes(packet.get("key")) });
        }
        if !link.is_managed() {
            // Any answer means that the behaviour has sent its own credentials.
            self.greeting.take_if(|_| name != "HelloConnectMessage");
            return Ok(());
        }
        self.is_queued = name.ends_with("QueueStatusMessage") && number(packet.get("position")) > 0;
        match name {
            "HelloConnectMessage" => self.resume(settings, link),
            "IdentificationFailedMessage" => Err(refusals::identification(packet)),
            "AlreadyConnectedMessage" => Err(Failure::new(cause::ALREADY_ONLINE, "the account is already connected")),
            "NicknameRegistrationMessage" => self.propose_nickname(link),
            "NicknameRefusedMessage" if self.may_rename("nickname", link) => self.propose_nickname(link),
            "NicknameRefusedMessage" => Err(refusals::nickname(packet)),
            "IdentificationSuccessMessage" => {
                (self.step, self.name_tries) = (Step::ServerList, 0);
                link.phase("identified");
                Ok(())
            }
            "ServersListMessage" if self.step < Step::Ticket => self.select(choose_server(packet, settings)?, link),
            "ServerStatusUpdateMessage" if self.step == Step::ServerOnline => match packet.get("server") {
                server if number(server.get("id")) == self.server => self.select(server, link),
                _ => Ok(()),
            },
            "SelectedServerRefusedMessage" if number(packet.get("serverId")) == self.server => {
                Err(refusals::selection(packet, &settings.client_version))
            }
            "SelectedServerDataMessage" if self.step <= Step::Ticket => self.hop(packet, settings, link),
            _ => self.game_server_packet(name, packet, settings, link),
        }
    }

    fn game_server_packet(&mut self, name: &str, packet: &Packet, settings: &Settings, link: &mut Link) -> Outcome {
        match name {
            "HelloGameMessage" if self.step == Step::Greeting => {
                Err(Failure::new(cause::PROTOCOL, "this is a game server; give the login server's port in --target"))
            }
            "HelloGameMessage" => {
                self.step = Step::TicketVerdict;
                link.send_named("AuthenticationTicketMessage", fields! { lang: settings.lang, ticket: self.ticket })
            }
            "AuthenticationTicketRefusedMessage" => Err(Failure::new(
                "ticket_refused",
                "the game server refused the login server's ticket; check that the two are connected to each other",
            )),
            "AuthenticationTicketAcceptedMessage" => {
                self.step = Step::CharacterList;
                link.phase("admitted");
                link.accepted();
                link.send_named("CharactersListRequestMessage", fields! {})
            }
            "CharactersListErrorMessage" => Err(Failure::new(NO_CHARACTER, "the server cannot list the characters")),
            "CharactersListMessage" if self.step < Step::Selection => self.choose_character(packet, settings, link),
            "CharacterCreationResultMessage" => match refusals::creation(packet) {
                Some(it) if [NAME_TAKEN, cause::BAD_NAME].contains(&it.cause) && self.may_rename("character", link) => {
                    self.create_character(settings, link)
                }
                refusal => refusal.map_or(Ok(()), Err),
            },
            "CharacterSelectedForceMessage" => link.send_named("CharacterSelectedForceReadyMessage", fields! {}),
            // Giny selects a character that is new or in a fight by itself, and then refuses our choice.
            "CharacterSelectedErrorMessage" if self.step != Step::Map => {
                Err(Failure::new(NO_CHARACTER, "the server does not let this character be played"))
            }
            "CharacterSelectedSuccessMessage" => {
                self.step = Step::Map;
                link.phase("selected");
                link.send_named("GameContextCreateRequestMessage", fields! {})
            }
            _ => Ok(()),
        }
    }

    fn identify(&mut self, greeting: &Greeting, settings: &Settings, link: &mut Link) -> Outcome {
        self.step = Step::Verdict;
        // It travels in clear, so nothing is gained by drawing it from the system.
        self.aes_key = settings.aes_key.0.unwrap_or_else(|| std::array::from_fn(|_| link.random.u8(..)));
        let (login, password) = (link.username().to_owned(), link.password()?.to_owned());
        if settings.credentials == Scheme::ClearMessage {
            let fields = fields! { lang: settings.lang, username: login, password: password };
            return link.send_named("ClearIdentificationMessage", fields);
        }
        let block = settings.credentials.block(greeting, &login, &password, &self.aes_key)?;
        let ClientVersion { major, minor, release, revision } = settings.client_version;
        let version = fields! {
            major: major, minor: minor, release: release, code: release, revision: revision, build: revision,
            install: 1, technology: 1,
        };
        let fields = fields! { version: version, lang: settings.lang, login: login, credentials: block[..] };
        link.send_named("IdentificationMessage", fields)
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

    fn propose_nickname(&mut self, link: &mut Link) -> Outcome {
        let nickname = self.next_name("nickname", link);
        link.send_named("NicknameChoiceRequestMessage", fields! { nickname: nickname })
    }

    fn select(&mut self, server: Value, link: &mut Link) -> Outcome {
        self.server = number(server.get("id"));
        match number(server.get("status")) {
            ONLINE => self.step = Step::Ticket,
            STARTING | SAVING => {
                self.step = Step::ServerOnline;
                return Ok(());
            }
            status => return Err(refusals::server_status(self.server, status)),
        }
        link.send_named("ServerSelectionMessage", fields! { serverId: self.server })
    }

    fn hop(&mut self, packet: &Packet, settings: &Settings, link: &mut Link) -> Outcome {
        let ticket = packet.get("ticket");
        let raw = ticket.as_str().map_or_else(|| bytes(ticket), Vec::from);
        let plain = if settings.credentials == Scheme::Aes { open_ticket(&self.aes_key, &raw) } else { Some(raw) };
        self.ticket = plain.and_then(|plain| String::from_utf8(plain).ok()).ok_or_else(|| {
            Failure::new("credentials_scheme", "the server's ticket cannot be read; check the `credentials` setting")
        })?;
        // Giny writes a port over 32,767 as a negative number.
        let port = number(packet.get("ports").children().next().unwrap_or(packet.get("port"))) as u16;
        self.step = Step::GameGreeting;
        link.phase("ticket");
        link.redial(packet.get("address").as_str().unwrap_or_default(), port)
    }

    fn choose_character(&mut self, list: &Packet, settings: &Settings, link: &mut Link) -> Outcome {
        let wanted = link.account("character");
        // Giny puts the name of a staff member's character in brackets.
        let is_wanted = |character: &Value| {
            let name = character.get("name").as_str().unwrap_or_default().trim_matches(['[', ']']);
            wanted.is_none_or(|wanted| wanted.eq_ignore_ascii_case(name))
        };
        match list.get("characters").children().find(is_wanted) {
            Some(character) => {
                self.step = Step::Selection;
                link.send_named("CharacterSelectionMessage", fields! { id: character.get("id") })
            }
            None if self.step == Step::Creation => Ok(()),
            None if settings.create_character => self.create_character(settings, link),
            None => Err(Failure::new(NO_CHARACTER, "the account has no such character, and `create_character` is off")),
        }
    }

    fn create_character(&mut self, settings: &Settings, link: &mut Link) -> Outcome {
        self.step = Step::Creation;
        let (name, colors) = (self.next_name("character", link), settings.colors.to_vec());
        let (breed, sex, head) = (settings.breed.get(), settings.sex == Sex::Female, settings.head());
        link.send_named(
            "CharacterCreationRequestMessage",
            fields! { name: name, breed: breed, sex: sex, colors: colors, cosmeticId: head },
        )
    }

    /// Says at which step a login ended, and the limit that is the likely cause.
    pub fn explain(&self, failure: &mut Failure, settings: &Settings) {
        let is_silence = [cause::TIMEOUT, cause::STILL_JOINING].contains(&failure.cause);
        if [cause::REFUSED, cause::UNREACHABLE].contains(&failure.cause) && self.step == Step::GameGreeting {
            failure.message += " (the login server gave a ticket for this game server)";
        }
        if !is_silence && failure.cause != cause::CLOSED {
            return;
        }
        let awaited = match self.step {
            _ if self.is_queued => "its turn in the server's queue; spread the logins with --ramp",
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
        };
        failure.message += &format!("; the bot was waiting for {awaited}");
        let file = match self.step {
            Step::Greeting => "auth_config.xml",
            Step::GameGreeting => "world_config.xml",
            Step::Ticket if !is_silence => {
                return failure.message += ". Stump under Mono can close before it has sent one: see docs/dofus.md";
            }
            _ => return,
        };
        if let Some(most) = settings.limits.connections_per_address {
            failure.message += &format!(
                ". Stump ignores connections beyond {most} from one address: raise MaxIPConnexions in its {file}"
            );
        }
    }
}

/// The server that was asked for. Failing that, one that has the account's characters, and then one that is online.
fn choose_server<'a>(list: &Packet<'a>, settings: &Settings) -> Outcome<Value<'a>> {
    let servers = list.get("servers").children();
    let id = |server: &Value| number(server.get("id"));
    let rank = |server: &Value| {
        let status = number(server.get("status"));
        (number(server.get("charactersCount")) == 0, status != ONLINE, ![STARTING, SAVING].contains(&status))
    };
    let chosen = match i64::from(settings.server) {
        0 => servers.clone().filter(|server| server.get("isSelectable").is_true()).min_by_key(rank),
        wanted => servers.clone().find(|server| id(server) == wanted),
    };
    chosen.ok_or_else(|| {
        let ids: Vec<_> = servers.map(|server| id(&server).to_string()).collect();
        let message = match settings.server {
            wanted @ 1.. if !ids.is_empty() => format!("there is no game server {wanted}, only {}", ids.join(", ")),
            _ => "the login server lists no game server that can be selected".into(),
        };
        Failure::new(NO_SERVER, message)
    })
}
