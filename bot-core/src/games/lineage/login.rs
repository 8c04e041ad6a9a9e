//! From the key to asking for the world, and what each refusal means.

use super::chat::plain;
use super::packets::{
    BeanfunLogIn, CharacterCount, ClientVersion, CreateCharacter, CreatedCharacter, CreationResult, DismissNews,
    EnterWorld, ListedCharacter, LogIn, LoginResult, News,
};
use super::{Settings, causes};
use crate::{Failure, Link, Outcome, cause};

const ACCEPTED: i64 = 0;
const CREATED: i64 = 2;
const LONGEST_ACCOUNT: usize = 13;
/// What the official client puts after the password: its address, then bytes of unknown meaning.
const LOGIN_TAIL: &[u8] = b"\x7f\0\0\x01\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\x1f\0\0\0\0";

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

/// Follows the login even while a script leads it, so that `join` can take over at any step.
#[derive(Default)]
pub(super) struct Login {
    stage: Stage,
    /// How many characters the server has yet to list.
    unlisted: i64,
    character: Option<String>,
}

impl Login {
    pub fn keyed(&mut self, settings: &Settings, link: &mut Link) -> Outcome {
        self.reach(Stage::Keyed, settings, link)
    }

    pub fn versioned(&mut self, settings: &Settings, link: &mut Link) -> Outcome {
        self.reach(Stage::Versioned, settings, link)
    }

    pub fn result(&mut self, result: LoginResult, settings: &Settings, link: &mut Link) -> Outcome {
        match result.code() {
            ACCEPTED => self.reach(Stage::Accepted, settings, link),
            code if self.is_leading(link) => Err(login_refusal(code)),
            _ => Ok(()),
        }
    }

    pub fn news(&mut self, news: News, settings: &Settings, link: &mut Link) -> Outcome {
        // The US server tells a banned account this way, in place of a result.
        if self.is_leading(link) && self.stage == Stage::Versioned {
            let message = format!("the server refused the login: {}", plain(news.text()).trim());
            return Err(Failure::new(cause::BANNED, message));
        }
        self.reach(Stage::ShowedNews, settings, link)
    }

    pub fn counted(&mut self, characters: CharacterCount, settings: &Settings, link: &mut Link) -> Outcome {
        self.set_unlisted(characters.count(), settings, link)
    }

    /// Picks the character to play. Unless the account names one, any will do.
    pub fn listed(&mut self, character: ListedCharacter, settings: &Settings, link: &mut Link) -> Outcome {
        let any_will_do = self.character.is_none() && named_character(link).is_none();
        if any_will_do || character.name().eq_ignore_ascii_case(&character_name(link)) {
            self.character = Some(character.name().into());
        }
        self.set_unlisted(self.unlisted - 1, settings, link)
    }

    fn set_unlisted(&mut self, count: i64, settings: &Settings, link: &mut Link) -> Outcome {
        self.unlisted = count;
        if count == 0 { self.reach(Stage::Listed, settings, link) } else { Ok(()) }
    }

    pub fn creation_result(&self, result: CreationResult, link: &Link) -> Outcome {
        if self.is_leading(link) && result.code() != CREATED {
            return Err(creation_refusal(result.code()));
        }
        Ok(())
    }

    pub fn created(&mut self, character: CreatedCharacter, settings: &Settings, link: &mut Link) -> Outcome {
        if self.character.is_some() {
            return Ok(());
        }
        self.character = Some(character.name().into());
        self.reach(Stage::Created, settings, link)
    }

    /// Whether the next step is the session's to take.
    fn is_leading(&self, link: &Link) -> bool {
        link.is_managed() && self.stage < Stage::Entered
    }

    fn reach(&mut self, stage: Stage, settings: &Settings, link: &mut Link) -> Outcome {
        if stage <= self.stage {
            return Ok(());
        }
        self.stage = stage;
        if self.is_leading(link) { self.answer(settings, link) } else { Ok(()) }
    }

    /// Sends what the server is waiting for.
    pub fn answer(&mut self, settings: &Settings, link: &mut Link) -> Outcome {
        match self.stage {
            Stage::Connected => link.password().map(drop),
            Stage::Keyed => link.send(ClientVersion { code_page: settings.code_page }),
            Stage::Versioned => {
                link.phase("version");
                let account = &link.username().to_owned();
                let password = &link.password()?.to_owned();
                if link.can_send::<BeanfunLogIn>() {
                    link.send(BeanfunLogIn { account, password })
                } else {
                    link.send(LogIn { account, password, tail: LOGIN_TAIL })
                }
            }
            Stage::Accepted => {
                link.phase("accepted");
                link.accepted();
                Ok(())
            }
            Stage::ShowedNews if link.can_send::<BeanfunLogIn>() => Ok(()),
            Stage::ShowedNews => link.send(DismissNews {}),
            Stage::Listed | Stage::Created => {
                link.phase(if self.stage == Stage::Listed { "characters" } else { "created" });
                match &self.character {
                    Some(name) => link.send(EnterWorld { name }),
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
        let is_silence = matches!(failure.cause, cause::TIMEOUT | cause::STILL_JOINING);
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
                failure.cause = cause::SERVER_FULL;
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
        return Err(Failure::new(cause::NO_CHARACTER, message));
    }
    let name = &character_name(link);
    let [str, dex, con, wis, cha, int] = settings.class.starting_stats();
    let class = settings.class as u8;
    let sex = settings.sex as u8;
    link.send(CreateCharacter { name, class, sex, str, dex, con, wis, cha, int })
}

fn login_refusal(code: i64) -> Failure {
    match code {
        7 | 0x16 => Failure::new(cause::ALREADY_ONLINE, "the account is already online"),
        8 => Failure::new(
            cause::WRONG_PASSWORD,
            "wrong password; L1J gives the same answer for a banned account, for a new one where AutoCreateAccounts is \
             off, and for a second login from one address where Allow2PC is off",
        ),
        0x1c => Failure::new(causes::NO_CREDIT, "the account has no play time left"),
        _ => Failure::new(cause::LOGIN_REFUSED, format!("the server refused the login with code {code}")),
    }
}

fn creation_refusal(code: i64) -> Failure {
    let advice = "give another in the accounts file's `character` column";
    match code {
        6 => Failure::new(cause::NAME_TAKEN, format!("another account has a character of that name; {advice}")),
        9 => Failure::new(cause::BAD_NAME, format!("a character's name can have only letters and digits; {advice}")),
        21 => Failure::new(
            causes::NO_SLOT,
            "the account has no free character slot, or the server has other rules for starting stats; raise \
             DefaultCharacterSlot in its config/altsettings.properties",
        ),
        _ => Failure::new(cause::CREATION_REFUSED, format!("the server refused the new character with code {code}")),
    }
}
