//! The earlier fields that switches and counts can consult, in either direction.

use crate::schema::{Path, Pattern, Switch, Sym, Type};

/// A consulted field's value. Text has only a label, and an absent field has neither.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Bound {
    pub number: Option<i64>,
    pub label: Option<Sym>,
}

impl Bound {
    #[inline]
    pub fn number(number: i64) -> Bound {
        Bound { number: Some(number), label: None }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Scope(Vec<(Sym, Sym, Bound)>);

impl Scope {
    #[inline]
    pub fn bind(&mut self, owner: Sym, name: Sym, value: Bound) {
        self.0.push((owner, name, value));
    }

    #[inline]
    pub fn mark(&self) -> usize {
        self.0.len()
    }

    #[inline]
    pub fn unwind(&mut self, mark: usize) {
        self.0.truncate(mark);
    }

    /// Takes away what was bound since `mark`, until it is appended again.
    pub fn split_off(&mut self, mark: usize) -> Scope {
        Scope(self.0.split_off(mark))
    }

    pub fn append(&mut self, later: Scope) {
        self.0.extend(later.0);
    }

    fn find(&self, path: Path) -> Bound {
        self.0.iter().rfind(|it| (it.0, it.1) == (path.owner, path.name)).map(|it| it.2).unwrap_or_default()
    }

    pub fn count(&self, path: Path) -> i64 {
        self.find(path).number.unwrap_or(0)
    }

    pub fn arm<'s>(&self, switch: &'s Switch) -> &'s Type {
        let Bound { number, label } = self.find(switch.on);
        let fits = |pattern: &Pattern| match *pattern {
            Pattern::Range(low, high) => number.is_some_and(|number| (low..=high).contains(&number)),
            Pattern::Label(wanted) => label == Some(wanted),
        };
        switch.arms.iter().find(|arm| arm.0.iter().any(fits)).map_or(&switch.otherwise, |arm| &arm.1)
    }
}
