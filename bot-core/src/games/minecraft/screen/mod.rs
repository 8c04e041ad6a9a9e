//! What a player reads around the edges of the screen. A bot keeps only the topics that its behaviour asks about.

mod boss_bars;
mod players;
mod scoreboard;
mod teams;

use bot_packets::Value;

use self::boss_bars::BossBars;
use self::players::Players;
use self::scoreboard::Scores;
use self::teams::Teams;
use super::dialog::Dialogs;
use super::packets::entities::{EntitiesRemoved, EntityDescribed, MobSpawned, PlayersUnlisted};
use super::packets::login::{LoginSuccess, StartConfiguration};
use super::packets::play::{JoinGame, Respawned};
use super::packets::screen::{
    BossBarChanged, ObjectiveChanged, ObjectiveShown, PlayersChanged, ScoreChanged, ScoreReset, TeamChanged,
};
use super::session::MinecraftSession;
use super::{Common, ENTRY, release};
use crate::engine::downcast_session;
use crate::screen::{BossBar, ListedPlayer, Scoreboard};
use crate::{Bot, ChatKind, Failure, Handlers, Need, Outcome, Topic, cause};

/// Of players, of scores, of teams and of teams' members. Later ones are not seen.
const MAX_ENTRIES: usize = 20_000;
/// In bytes. Longer text is cut, and what has a longer name is not seen.
const LONGEST_TEXT: usize = 256;

#[derive(Default)]
pub(super) struct Screen {
    /// By their numbers in the server's registry.
    pub chat_kinds: Vec<ChatKind>,
    pub dialogs: Dialogs,
    players: Players,
    teams: Teams,
    scores: Scores,
    boss_bars: BossBars,
}

fn cut(text: &str) -> Box<str> {
    text[..text.floor_char_boundary(LONGEST_TEXT)].into()
}

/// A component's text, as it is kept.
fn short_text(field: Value, common: &Common) -> Box<str> {
    cut(&common.language.of_field(field))
}

fn optional_text(field: Value, common: &Common) -> Option<Box<str>> {
    (!field.is_null()).then(|| short_text(field, common))
}

/// Before 1.13, a team's or an objective's text is no component. Its formatting codes stay, since one may be split
/// between a prefix and what follows it.
fn board_text(field: Value, common: &Common) -> Box<str> {
    if common.release < release::V1_13 { cut(field.as_str().unwrap_or_default()) } else { short_text(field, common) }
}

type Table<'s> = Handlers<'s, MinecraftSession>;

/// Adds a handler that changes the screen.
fn showing<'s, V: bot_packets::bind::PacketView + 'static>(
    table: Table<'s>,
    topics: &'static [Topic],
    change: impl for<'a> Fn(&mut Screen, V::At<'a>, &Common) + 'static,
) -> Table<'s> {
    table.note::<V>(Need::Topics(topics), move |session, packet, _| {
        change(session.screen.get_or_insert_default(), packet, &session.common);
    })
}

pub(super) fn routes<'s>(mut table: Table<'s>, common: &Common) -> Table<'s> {
    const PLAYERS: &[Topic] = &[Topic::Players];
    const SCORES: &[Topic] = &[Topic::Scoreboard];
    const TEAMS: &[Topic] = &[Topic::Players, Topic::Scoreboard];
    const BARS: &[Topic] = &[Topic::BossBars];

    table = showing::<PlayersChanged>(table, PLAYERS, |screen, packet, common| screen.players.changed(packet, common));
    table = showing::<PlayersUnlisted>(table, PLAYERS, |screen, packet, _| screen.players.removed(packet));
    table = showing::<TeamChanged>(table, TEAMS, |screen, packet, common| screen.teams.changed(packet, common));
    table = showing::<ObjectiveChanged>(table, SCORES, |screen, packet, common| screen.scores.define(packet, common));
    table = showing::<ObjectiveShown>(table, SCORES, |screen, packet, _| screen.scores.show(packet));
    table = showing::<ScoreChanged>(table, SCORES, |screen, packet, common| screen.scores.set(packet, common));
    table = showing::<ScoreReset>(table, SCORES, |screen, packet, _| {
        screen.scores.reset(packet.holder(), packet.objective().unwrap_or_default());
    });
    table = showing::<BossBarChanged>(table, BARS, |screen, packet, common| screen.boss_bars.changed(packet, common));
    if common.release < release::V1_9 {
        table = showing::<MobSpawned>(table, BARS, |screen, packet, _| screen.boss_bars.mob_spawned(packet));
        table = showing::<EntityDescribed>(table, BARS, |screen, packet, _| screen.boss_bars.mob_described(packet));
        table = showing::<EntitiesRemoved>(table, BARS, |screen, packet, _| screen.boss_bars.mobs_removed(packet));
        table = showing::<JoinGame>(table, BARS, |screen, packet, _| screen.boss_bars.joined(packet.destination()));
        table = showing::<Respawned>(table, BARS, |screen, packet, _| screen.boss_bars.entered(packet.destination()));
    }
    // A proxy changes servers with a second `login` here. The player list and the bars outlast it, as in the game.
    if common.release < release::V1_20_2 {
        table = showing::<JoinGame>(table, TEAMS, |screen, _, _| {
            screen.teams = Teams::default();
            screen.scores = Scores::default();
        });
    }
    table.note::<LoginSuccess>(Need::Always, |session, _, _| session.screen = None).note::<StartConfiguration>(
        Need::Always,
        |session, _, _| {
            if let Some(screen) = &mut session.screen {
                screen.clear();
            }
        },
    )
}

impl Screen {
    /// The registries stay, since a server need not send them again.
    fn clear(&mut self) {
        self.dialogs.close();
        self.players = Players::default();
        self.teams = Teams::default();
        self.scores = Scores::default();
        self.boss_bars = BossBars::default();
    }
}

/// Minecraft's screen. Each call gives a snapshot, which is empty while the bot is not connected.
impl Bot {
    /// The player list, in the order in which the game shows it.
    pub fn players(&self) -> Outcome<Vec<ListedPlayer>> {
        self.read_screen("players", Topic::Players, |screen, _| screen.players.listed(&screen.teams))
    }

    /// The sidebar, if one is shown.
    pub fn scoreboard(&self) -> Outcome<Option<Scoreboard>> {
        self.read_screen("scoreboard", Topic::Scoreboard, |screen, name| screen.scores.sidebar(&screen.teams, name))
    }

    /// The bars at the top of the screen, from the top down.
    pub fn boss_bars(&self) -> Outcome<Vec<BossBar>> {
        self.read_screen("boss_bars", Topic::BossBars, |screen, _| screen.boss_bars.shown())
    }

    /// Refuses a method of the screen in another game, or for a topic that has not been kept.
    pub(super) fn require_screen(&self, method: &str, topic: Topic) -> Outcome {
        let link = self.link();
        let manifest = &link.protocol().manifest;
        if manifest.name.as_deref() != Some(ENTRY.name) || manifest.session.is_some() {
            return Err(Failure::new(cause::UNSUPPORTED, format!("this game has no `{method}`")));
        }
        if !link.keeps(topic) {
            return Err(Failure::script(format!("`{method}` needs `keep(Topic::{topic:?})` before `join`")));
        }
        Ok(())
    }

    /// `read` is given the name that the server knows the bot by.
    pub(super) fn read_screen<T: Default>(
        &self,
        method: &str,
        topic: Topic,
        read: impl FnOnce(&Screen, &str) -> T,
    ) -> Outcome<T> {
        self.require_screen(method, topic)?;
        let state = &mut *self.state();
        let session = state.session.as_deref_mut().and_then(downcast_session::<MinecraftSession>);
        let screen = session.and_then(|session| session.screen.as_deref());
        Ok(screen.map(|screen| read(screen, state.link.character())).unwrap_or_default())
    }
}
