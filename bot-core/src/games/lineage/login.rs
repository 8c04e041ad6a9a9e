//! From the key to asking for the world, and what each refusal means.

use bot_packets::{Packet, fields};

use super::chat::plain;
use super::{Settings, integer, text};
use crate::{Failure, Link, Outcome, cause};

const ACCEPTED: i64 = 0;
const CREATED: i64 = 2;
const LONGEST_ACCOUNT: usize = 13;
/// What the official client puts after the password: its address, then bytes of unknown meaning.
const LOGIN_TAIL: &[u8] = b"\x7f\0\0\x01\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\x1f\0\0\0\0";
/// From 3.80c this logs in, and the character list comes without news.
const BEANFUN_LOGIN: &str = "C_BEANFUNLOGINPACKET";

/// The last thing that the server did. It only ever moves on, so a repeated packet gets no second answer.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    #[default]
    Connected,
    Keyed,
    Versioned,
    Accepted,
    ShowedNews,
    Listed,
    Created,
    Entered,
}

#[derive(Default)]
pub(super) struct Login {
    stage: Stage,
    unlisted: i64,
    character: Option<String>,
}

impl Login {
    /// Follows the login even while a script leads it, so that `join` can take over at any step.
    pub fn packet(&mut self, packet: &Packet, settings: &Settings, link: &mut Link) -> Outcome {
        let (is_leading, code) = (link.is_managed() && self.stage < Stage::Entered, integer(**packet, "code"));
        let stage = match &*packet.def.name {
            "S_INITPACKET" => Stage::Keyed,
            "S_SERVERVERSION" => Stage::Versioned,
            "S_LOGINRESULT" if code == ACCEPTED => Stage::Accepted,
            "S_LOGINRESULT" if is_leading => return Err(login_refusal(code)),
            // The US server tells a banned account this way, in place of a result.
            "S_COMMONNEWS" if is_leading && self.stage == Stage::Versioned => {
                let news = plain(text(**packet, "text"));
                return Err(Failure::new(cause::BANNED, format!("the server refused the login: {}", news.trim())));
            }
            "S_COMMONNEWS" => Stage::ShowedNews,
            "S_CHARAMOUNT" | "S_CHARLIST" if self.list(packet, link) => Stage::Listed,
            "S_NEWCHARWRONG" if is_leading && code != CREATED => return Err(creation_refusal(code)),
            "S_NEWCHARPACK" if self.character.is_none() => {
                self.character = Some(text(**packet, "name").into());
                Stage::Created
            }
            _ => return Ok(()),
        };
        if stage <= self.stage {
            return Ok(());
        }
        self.stage = stage;
        if is_leading { self.answer(settings, link) } else { Ok(()) }
    }

    /// Picks the character to play, and says whether the list is whole. Unless the account names one, any will do.
    fn list(&mut self, packet: &Packet, link: &Link) -> bool {
        if let Some(name) = packet.get("name").as_str() {
            let will_do = self.character.is_none() && named_character(link).is_none();
            if will_do || name.eq_ignore_ascii_case(&character_name(link)) {
                self.character = Some(name.into());
            }
            self.unlisted -= 1;
        } else {
            self.unlisted = integer(**packet, "count");
        }
        self.unlisted == 0
    }

    /// Sends what the server is waiting for.
    pub fn answer(&mut self, settings: &Settings, link: &mut Link) -> Outcome {
        match self.stage {
            Stage::Connected => link.password().map(drop),
            Stage::Keyed => link.send("C_CLIENTVERSION", fields! { code_page: settings.code_page }),
            Stage::Versioned => {
                link.phase("version");
                let (account, password) = (link.username().to_owned(), link.password()?.to_owned());
                match link.can_send(BEANFUN_LOGIN) {
                    true => link.send(BEANFUN_LOGIN, fields! { account: account, password: password }),
                    false => link
                        .send("C_LOGINPACKET", fields! { account: account, password: password, unknown: LOGIN_TAIL }),
                }
            }
            Stage::Accepted => {
                link.phase("accepted");
                link.accepted();
                Ok(())
            }
            Stage::ShowedNews if link.can_send(BEANFUN_LOGIN) => Ok(()),
            Stage::ShowedNews => link.send("C_COMMONCLICK", fields! {}),
            Stage::Listed | Stage::Created => {
                link.phase(if self.stage == Stage::Listed { "characters" } else { "created" });
                match &self.character {
                    Some(name) => link.send("C_LOGINTOSERVER", fields! { name: name }),
                    None => create_character(settings, link),
                }
            }
            Stage::Entered => Ok(()),
        }
    }

    pub fn entered(&mut self) {
        *self = Login { stage: Stage::Entered, ..Login::default() };
    }

    pub fn explain(&self, failure: &mut Failure, link: &Link) {
        let is_silence = matches!(&*failure.cause, cause::TIMEOUT | cause::STILL_JOINING);
        if self.stage == Stage::Created && link.username().chars().count() > LONGEST_ACCOUNT {
            let message = format!(
                "the server made a character but would not let the bot play it: L1J's database keeps only \
                 {LONGEST_ACCOUNT} characters of an account's name, so use shorter names"
            );
            *failure = Failure::new(cause::BAD_NAME, message);
            return;
        }
        if !link.is_managed() || !(is_silence || failure.cause == cause::CLOSED) {
            return;
        }
        let other_version = format!("; it may run another version than {}", link.protocol().name);
        failure.message += &match self.stage {
            Stage::Connected if is_silence => format!(": it sent no S_INITPACKET{other_version}"),
            Stage::Connected => " at once; it may ban this address or limit its connections".into(),
            Stage::Keyed => format!(": it did not answer C_CLIENTVERSION{other_version}"),
            Stage::Versioned if is_silence => {
                failure.cause = cause::SERVER_FULL.into();
                ": it never answered the login, which is how a full L1J server refuses; raise MaximumOnlineUsers in \
                 its config/server.properties"
                    .into()
            }
            Stage::Versioned => " without answering the login; it may be full, or have the account online".into(),
            Stage::Accepted | Stage::ShowedNews => ": it accepted the login, but did not list the characters".into(),
            Stage::Listed if self.character.is_none() => ": it did not create the character".into(),
            Stage::Listed | Stage::Created => ": it did not place the character in the world".into(),
            Stage::Entered => return,
        };
    }
}

fn named_character(link: &Link) -> Option<&str> {
    link.account("character").filter(|name| !name.is_empty())
}

/// The server takes only letters and digits.
fn character_name(link: &Link) -> String {
    let derived = || link.username().chars().filter(|it| it.is_alphanumeric()).collect();
    named_character(link).map_or_else(derived, Into::into)
}

fn create_character(settings: &Settings, link: &mut Link) -> Outcome {
    if !settings.create_character {
        let message = "the account has no such character, and the game setting create_character is off";
        return Err(Failure::new("no_character", message));
    }
    let (name, [str, dex, con, wis, cha, int]) = (character_name(link), settings.class.starting_stats());
    let (class, sex) = (settings.class as u8, settings.sex as u8);
    link.send(
        "C_NEWCHAR",
        fields! { name: name, class: class, sex: sex, str: str, dex: dex, con: con, wis: wis, cha: cha, int: int },
    )
}

fn login_refusal(code: i64) -> Failure {
    match code {
        7 | 0x16 => Failure::new(cause::ALREADY_ONLINE, "the account is already online"),
        8 => Failure::new(
            cause::WRONG_PASSWORD,
            "wrong password; L1J gives the same answer for a banned account, for a new one where AutoCreateAccounts is \
             off, and for a second login from one address where Allow2PC is off",
        ),
        0x1c => Failure::new("no_credit", "the account has no play time left"),
        _ => Failure::new("login_refused", format!("the server refused the login with code {code}")),
    }
}

fn creation_refusal(code: i64) -> Failure {
    let advice = "give another in the accounts file's `character` column";
    match code {
        6 => Failure::new("name_taken", format!("another account has a character of that name; {advice}")),
        9 => Failure::new(cause::BAD_NAME, format!("a character's name can have only letters and digits; {advice}")),
        21 => Failure::new(
            "no_slot",
            "the account has no free character slot, or the server has other rules for starting stats; raise \
             DefaultCharacterSlot in its config/altsettings.properties",
        ),
        _ => Failure::new("creation_refused", format!("the server refused the new character with code {code}")),
    }
}
