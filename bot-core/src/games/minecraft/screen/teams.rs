//! Teams, which put text before and after their members' names. Most sidebars are written that way.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::{LONGEST_TEXT, MAX_ENTRIES, board_text};
use crate::games::minecraft::Common;
use crate::games::minecraft::packets::screen::TeamChanged;
use crate::text::strip_codes;

// A packet's `mode`.
const CREATE: i64 = 0;
const REMOVE: i64 = 1;
const UPDATE: i64 = 2;
const JOIN: i64 = 3;
const LEAVE: i64 = 4;

#[derive(Default)]
struct Team {
    prefix: Box<str>,
    suffix: Box<str>,
    color: Option<i64>,
    members: BTreeSet<Rc<str>>,
}

#[derive(Default)]
pub(super) struct Teams {
    by_name: BTreeMap<Rc<str>, Team>,
    /// The name of each member's team.
    memberships: BTreeMap<Rc<str>, Rc<str>>,
}

impl Teams {
    pub fn changed(&mut self, packet: TeamChanged, common: &Common) {
        let name = packet.name();
        let mode = packet.mode();
        if mode == REMOVE {
            return self.remove(name);
        }
        if mode == CREATE && name.len() <= LONGEST_TEXT && self.by_name.len() < MAX_ENTRIES {
            self.by_name.entry(name.into()).or_default();
        }
        let Some(team) = self.by_name.get_mut(name) else { return };
        if matches!(mode, CREATE | UPDATE) {
            team.prefix = board_text(packet.prefix(), common);
            team.suffix = board_text(packet.suffix(), common);
            team.color = packet.color();
        }
        let name = Rc::<str>::from(name);
        for member in packet.members().into_iter().flatten() {
            match mode {
                CREATE | JOIN => self.join(member, &name),
                LEAVE if self.name_for(member) == Some(&*name) => self.leave(member),
                _ => {}
            }
        }
    }

    fn remove(&mut self, name: &str) {
        let Some(team) = self.by_name.remove(name) else { return };
        for member in &team.members {
            self.memberships.remove(member);
        }
    }

    fn join(&mut self, member: &str, name: &Rc<str>) {
        self.leave(member);
        if member.len() <= LONGEST_TEXT
            && self.memberships.len() < MAX_ENTRIES
            && let Some(team) = self.by_name.get_mut(name)
        {
            let member = Rc::<str>::from(member);
            team.members.insert(member.clone());
            self.memberships.insert(member, name.clone());
        }
    }

    fn leave(&mut self, member: &str) {
        if let Some(name) = self.memberships.remove(member)
            && let Some(team) = self.by_name.get_mut(&name)
        {
            team.members.remove(member);
        }
    }

    /// The name of a member's team.
    pub fn name_for(&self, member: &str) -> Option<&str> {
        self.memberships.get(member).map(|name| &**name)
    }

    fn team_of(&self, member: &str) -> Option<&Team> {
        self.by_name.get(self.name_for(member)?)
    }

    /// The sixteen colours are numbered from 0. Other numbers stand for none.
    pub fn color_of(&self, member: &str) -> Option<i64> {
        self.team_of(member)?.color.filter(|color| (0..16).contains(color))
    }

    /// `text` between the prefix and the suffix of a member's team.
    pub fn decorate(&self, member: &str, text: &str) -> String {
        match self.team_of(member) {
            Some(team) => strip_codes(&[&*team.prefix, text, &*team.suffix].concat()),
            None => strip_codes(text),
        }
    }
}
