//! The bars at the top of the screen. 1.8 has no packet for them: it shows the name and health of a wither or dragon.

use bot_packets::View;
use bot_packets::bind::List;
use uuid::Uuid;

use super::{cut, short_text};
use crate::games::minecraft::Common;
use crate::games::minecraft::packets::entities::{EntitiesRemoved, EntityDescribed, Metadatum, MobSpawned};
use crate::games::minecraft::packets::play::Destination;
use crate::games::minecraft::packets::screen::BossBarChanged;
use crate::screen::BossBar;
use crate::text::strip_codes;

const MAX_BARS: usize = 256;
const COLORS: [&str; 7] = ["pink", "blue", "red", "green", "yellow", "purple", "white"];

// A packet's `action`.
const ADD: i64 = 0;
const REMOVE: i64 = 1;

// 1.8's types of mob, and its keys of metadata.
const ENDER_DRAGON: i64 = 63;
const WITHER: i64 = 64;
const NAME_KEY: i64 = 2;
const HEALTH_KEY: i64 = 6;

#[derive(PartialEq)]
enum Source {
    Packet(Uuid),
    Mob { id: i64, full_health: f64 },
}

struct Bar {
    source: Source,
    shown: BossBar,
}

#[derive(Default)]
pub(super) struct BossBars {
    /// In the order in which they came.
    bars: Vec<Bar>,
    /// In 1.8, the world that the mobs are in.
    world: Box<str>,
}

/// A server can send any float.
fn share(value: f64) -> f64 {
    if value.is_nan() { 0.0 } else { value.clamp(0.0, 1.0) }
}

impl BossBars {
    pub fn shown(&self) -> Vec<BossBar> {
        self.bars.iter().map(|bar| bar.shown.clone()).collect()
    }

    fn add(&mut self, source: Source, title: &str) {
        if self.bars.len() < MAX_BARS && self.bars.iter().all(|bar| bar.source != source) {
            self.bars.push(Bar { source, shown: BossBar { title: title.into(), progress: 1.0, color: COLORS[0] } });
        }
    }

    pub fn changed(&mut self, packet: BossBarChanged, common: &Common) {
        let Ok(uuid) = Uuid::try_parse(packet.uuid()) else { return };
        match packet.action() {
            ADD => self.add(Source::Packet(uuid), ""),
            REMOVE => self.bars.retain(|bar| bar.source != Source::Packet(uuid)),
            _ => {}
        }
        let Some(Bar { shown, .. }) = self.bars.iter_mut().find(|bar| bar.source == Source::Packet(uuid)) else {
            return;
        };
        if !packet.title().is_null() {
            shown.title = short_text(packet.title(), common).into();
        }
        if let Some(progress) = packet.progress() {
            shown.progress = share(progress);
        }
        if let Some(color) = packet.color().and_then(|color| COLORS.get(usize::try_from(color).ok()?)) {
            shown.color = color;
        }
    }

    pub fn mob_spawned(&mut self, packet: MobSpawned) {
        let id = packet.placement().id();
        match packet.species() {
            ENDER_DRAGON => self.add(Source::Mob { id, full_health: 200.0 }, "Ender Dragon"),
            WITHER => self.add(Source::Mob { id, full_health: 300.0 }, "Wither"),
            _ => return,
        }
        if let Some(metadata) = packet.metadata() {
            self.describe(id, metadata);
        }
    }

    pub fn mob_described(&mut self, packet: EntityDescribed) {
        self.describe(packet.id(), packet.metadata());
    }

    fn describe(&mut self, mob: i64, metadata: List<Metadatum<'static>>) {
        let found = self.bars.iter_mut().find_map(|bar| match bar.source {
            Source::Mob { id, full_health } if id == mob => Some((&mut bar.shown, full_health)),
            _ => None,
        });
        let Some((shown, full_health)) = found else { return };
        for entry in metadata {
            match (entry.key(), entry.value().view()) {
                (NAME_KEY, View::Text(name)) if !name.is_empty() => shown.title = cut(&strip_codes(name)).into(),
                (HEALTH_KEY, View::F32(health)) => shown.progress = share(f64::from(health) / full_health),
                _ => {}
            }
        }
    }

    pub fn mobs_removed(&mut self, packet: EntitiesRemoved) {
        for gone in packet.ids() {
            self.bars.retain(|bar| !matches!(bar.source, Source::Mob { id, .. } if id == gone));
        }
    }

    pub fn joined(&mut self, destination: Destination) {
        self.bars.clear();
        self.world = destination.name().into();
    }

    pub fn entered(&mut self, destination: Destination) {
        if *self.world != *destination.name() {
            self.joined(destination);
        }
    }
}
