//! Hearing chat, through the four chat systems that Minecraft has had, and reading titles and the action bar.

use bot_packets::Value;
use serde_json::Value as Json;

use super::language::Language;
use super::packets::chat::{LegacyChat, PlayerChat, ProfilelessChat, SystemChat};
use super::packets::play::JoinGame;
use super::packets::screen::{ActionBar, LegacyTitle, Subtitle, Title};
use super::packets::terrain::RegistryData;
use super::release;
use super::session::MinecraftSession;
use super::text::{component, untag};
use crate::text::strip_codes;
use crate::{ChatKind, Event, EventKind, Handlers, Link, Need, TitleKind, Topic};

const REGISTRY: &str = "minecraft:chat_type";
const MAX_CHAT_TYPES: usize = 256;

// The `place` of a line before 1.19.1.
const PLAYERS_CHAT: i64 = 0;
const ABOVE_HOTBAR: i64 = 2;

// The `action` of a title before 1.17. Before 1.11 the third is another, which has no text.
const SET_TITLE: i64 = 0;
const SET_SUBTITLE: i64 = 1;
const SET_ACTION_BAR: i64 = 2;

type Table<'s> = Handlers<'s, MinecraftSession>;

pub(super) fn routes(table: Table) -> Table {
    let registries = Need::Topics(&[Topic::ChatKinds]);
    let mut table = table
        .note::<JoinGame>(registries, |session, packet, _| learn_from_all(session, packet.registries()))
        .note::<RegistryData>(registries, |session, packet, _| learn(session, packet));
    // Chat and the action bar share packets.
    for event in [EventKind::Chat, EventKind::ActionBar] {
        let need = Need::Event(event);
        table = table
            .note::<LegacyChat>(need, move |session, packet, link| Ear { session, link, event }.legacy(packet))
            .note::<SystemChat>(need, move |session, packet, link| Ear { session, link, event }.system(packet))
            .note::<PlayerChat>(need, move |session, packet, link| Ear { session, link, event }.player(packet))
            .note::<ProfilelessChat>(need, move |session, packet, link| {
                Ear { session, link, event }.profileless(packet)
            });
    }
    titles(table)
}

fn titles(table: Table) -> Table {
    let titles = Need::Event(EventKind::Title);
    let action_bars = Need::Event(EventKind::ActionBar);
    table
        .note::<Title>(titles, |session, packet, link| title(packet.text(), TitleKind::Title, session, link))
        .note::<Subtitle>(titles, |session, packet, link| title(packet.text(), TitleKind::Subtitle, session, link))
        .note::<LegacyTitle>(titles, |session, packet, link| match packet.action() {
            SET_TITLE => title(packet.text(), TitleKind::Title, session, link),
            SET_SUBTITLE => title(packet.text(), TitleKind::Subtitle, session, link),
            _ => {}
        })
        .note::<ActionBar>(action_bars, |session, packet, link| action_bar(packet.text(), session, link))
        .note::<LegacyTitle>(action_bars, |session, packet, link| {
            if packet.action() == SET_ACTION_BAR {
                action_bar(packet.text(), session, link);
            }
        })
}

/// Servers send blank text to wipe the line, or to show a subtitle alone. A player reads nothing then.
fn visible(content: Value, language: &Language) -> Option<String> {
    Some(language.of_field(content)).filter(|text| !text.trim().is_empty())
}

fn title(content: Value, kind: TitleKind, session: &MinecraftSession, link: &mut Link) {
    if let Some(text) = visible(content, &session.common.language) {
        link.emit(Event::Title { text, kind });
    }
}

fn action_bar(content: Value, session: &MinecraftSession, link: &mut Link) {
    if let Some(text) = visible(content, &session.common.language) {
        link.emit(Event::Chat { text, sender: None, kind: ChatKind::ActionBar, number: None });
    }
}

/// Turns lines into events of one kind, and passes over the others.
struct Ear<'a> {
    session: &'a MinecraftSession,
    link: &'a mut Link,
    event: EventKind,
}

impl Ear<'_> {
    fn legacy(self, packet: LegacyChat) {
        let kind = match packet.place() {
            PLAYERS_CHAT => ChatKind::Public,
            ABOVE_HOTBAR => ChatKind::ActionBar,
            _ => ChatKind::System,
        };
        self.hear(packet.content(), None, kind);
    }

    fn system(self, packet: SystemChat) {
        let is_action_bar = packet.place() == Some(ABOVE_HOTBAR) || packet.is_action_bar() == Some(true);
        self.hear(packet.content(), None, if is_action_bar { ChatKind::ActionBar } else { ChatKind::System });
    }

    fn profileless(self, packet: ProfilelessChat) {
        let kind = self.kind_of(packet.chat_type());
        self.hear(packet.content(), Some(packet.sender()), kind);
    }

    fn player(self, packet: PlayerChat) {
        let kind = self.kind_of(packet.chat_type());
        if !packet.decorated().is_null() {
            self.hear(packet.decorated(), Some(packet.sender()), kind);
        } else if let Some(text) = packet.plain_text() {
            if self.listens_for(kind) {
                let sender = Some(self.session.common.language.of_field(packet.sender()));
                self.link.emit(Event::Chat { text: strip_codes(text), sender, kind, number: None });
            }
        } else {
            self.hear(packet.signed_content(), Some(packet.sender()), kind);
        }
    }

    fn listens_for(&self, kind: ChatKind) -> bool {
        (kind == ChatKind::ActionBar) == (self.event == EventKind::ActionBar)
    }

    fn hear(self, content: Value, sender: Option<Value>, kind: ChatKind) {
        if !self.listens_for(kind) {
            return;
        } else if kind == ChatKind::ActionBar {
            return action_bar(content, self.session, self.link);
        }
        let language = &self.session.common.language;
        let content = component(content);
        let key = content["translate"].as_str().unwrap_or_default();
        let kind = kind_of_wording(key).unwrap_or(kind);
        self.link.emit(match speech(key, &content) {
            Some([speaker, text]) => {
                Event::Chat { text: language.plain(text), sender: Some(language.plain(speaker)), kind, number: None }
            }
            None => Event::Chat {
                text: language.plain(&content),
                sender: sender.map(|it| language.of_field(it)),
                kind,
                number: None,
            },
        });
    }

    /// A chat type is a number in the server's registry. From 1.21 that is in a holder, which may spell one out instead.
    fn kind_of(&self, chat_type: Value) -> ChatKind {
        let Some(number) = chat_type.as_i64().or_else(|| chat_type.get("chatType").as_i64()) else {
            let key = chat_type.get("data").get("chat").get("translationKey").as_str();
            return key.and_then(kind_of_wording).unwrap_or(ChatKind::Public);
        };
        let learned =
            self.session.screen.as_ref().map(|screen| &screen.chat_kinds[..]).filter(|kinds| !kinds.is_empty());
        let kinds = learned.unwrap_or_else(|| stock_kinds(self.session.common.release));
        usize::try_from(number).ok().and_then(|index| kinds.get(index).copied()).unwrap_or(ChatKind::Public)
    }
}

/// The speaker and the words of a line that is in one of the game's own forms for a player's speech.
fn speech<'a>(key: &str, content: &'a Json) -> Option<[&'a Json; 2]> {
    match (key, content["with"].as_array()?.as_slice()) {
        ("chat.type.text" | "commands.message.display.incoming", [speaker, text])
        | ("chat.type.team.text" | "chat.type.team.sent", [_, speaker, text]) => Some([speaker, text]),
        _ => None,
    }
}

fn kind_of_wording(key: &str) -> Option<ChatKind> {
    match key {
        "chat.type.text" | "chat.type.emote" | "chat.type.announcement" => Some(ChatKind::Public),
        "commands.message.display.incoming" => Some(ChatKind::Whisper),
        "commands.message.display.outgoing" => Some(ChatKind::System),
        "chat.type.team.text" | "chat.type.team.sent" => Some(ChatKind::Party),
        _ => None,
    }
}

/// An entry of the registry. One of a server's own may still use one of the game's wordings.
fn kind_of_entry(name: &str, entry: &Json) -> ChatKind {
    match name.trim_start_matches("minecraft:") {
        "msg_command" | "msg_command_incoming" => ChatKind::Whisper,
        "team_msg_command" | "team_msg_command_incoming" | "team_msg_command_outgoing" => ChatKind::Party,
        "system" | "tellraw_command" | "msg_command_outgoing" => ChatKind::System,
        "game_info" => ChatKind::ActionBar,
        _ => entry["chat"]["translation_key"].as_str().and_then(kind_of_wording).unwrap_or(ChatKind::Public),
    }
}

/// The game's own registry, for a bot that did not keep the server's.
fn stock_kinds(release: i32) -> &'static [ChatKind] {
    use ChatKind::{ActionBar, Party, Public, System, Whisper};
    match release {
        release::V1_19 => &[Public, System, ActionBar, Public, Whisper, Party, Public, System],
        release::V1_19_1 => &[Public, Public, Whisper, System, Party, Party, Public],
        _ => &[Public, Public, Whisper, System, Public, Party, Party],
    }
}

/// From 1.20.5, each registry has a packet of its own.
fn learn(session: &mut MinecraftSession, packet: RegistryData) {
    let Some(entries) = packet.entries() else { return learn_from_all(session, packet.registries()) };
    if packet.name() == Some(REGISTRY) {
        let kinds = entries.take(MAX_CHAT_TYPES).map(|entry| kind_of_entry(entry.name(), &untag(entry.value())));
        session.screen.get_or_insert_default().chat_kinds = kinds.collect();
    }
}

fn learn_from_all(session: &mut MinecraftSession, registries: Value) {
    let registry = untag(registries.get("value").get(REGISTRY));
    let Some(entries) = registry["value"].as_array() else { return };
    let mut kinds = Vec::new();
    for entry in entries {
        let Some(id) = entry["id"].as_u64().filter(|&id| id < MAX_CHAT_TYPES as u64) else { continue };
        kinds.resize(kinds.len().max(id as usize + 1), ChatKind::Public);
        kinds[id as usize] = kind_of_entry(entry["name"].as_str().unwrap_or_default(), &entry["element"]);
    }
    session.screen.get_or_insert_default().chat_kinds = kinds;
}
