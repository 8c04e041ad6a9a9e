//! Links what a packet says about its values: the conditions that name it, and which values are secret.

use super::super::conditions::{Condition, Constant, Test, insert};
use super::super::symbols::Sym;
use super::super::syntax::{FieldExpr, Note, Says};
use super::super::types::RecordId;
use super::{Linked, Linker};

/// For the fields of anything but a packet.
pub(super) fn refuse<'a>(fields: impl IntoIterator<Item = &'a FieldExpr<'a>>) -> Linked<()> {
    match fields.into_iter().find(|field| field.note.is_some()) {
        Some(field) => field.name.place.problem("`==`, `has`, and `secret` without a type belong in a packet"),
        None => Ok(()),
    }
}

impl<'a> Linker<'a> {
    /// A packet's conditions, and the paths of its secrets.
    pub(super) fn notes(
        &mut self,
        record: RecordId,
        entries: &[&'a FieldExpr<'a>],
    ) -> Linked<(Vec<Condition>, Vec<Vec<Sym>>)> {
        let mut conditions = Vec::new();
        let mut secrets = Vec::new();
        for Note { path, says } in entries.iter().filter_map(|entry| entry.note.as_ref()) {
            self.noted.push((record, path));
            let keys: Vec<Sym> = path.iter().map(|&name| self.sym(name)).collect();
            let test = match *says {
                Says::Secret => {
                    secrets.push(keys);
                    continue;
                }
                _ if !self.is_matched => {
                    return path[0].place.problem("a condition names its packet, which needs `framing.id = \"match\"`");
                }
                Says::Present => Test::Present,
                Says::Bool(value) => Test::Equals(Constant::Bool(value)),
                Says::Int(number) => Test::Equals(Constant::Int(number)),
                Says::Text(text) => Test::Equals(Constant::Text(self.sym(text))),
            };
            let test = keys[1..].iter().rfold(test, |test, &key| Test::Within(vec![Condition { key, test }]));
            insert(&mut conditions, Condition { key: keys[0], test });
        }
        Ok((conditions, secrets))
    }
}
