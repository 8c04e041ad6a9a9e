//! Corrects minecraft-data's packet layouts before they are translated.
//!
//! Each entry of `corrections.json` has the releases that it covers (`from` and `to`, both included), its `reason` and
//! its `edits`. An edit's `at` is a path of words into a `protocol.json`: keys of objects, fields of containers (`_` for
//! the one without a name), cases of switches, labels and flags. Lists and options are passed through. An edit gives
//! what is there another type (`set`), drops it (`remove`), or puts fields or labels `before` or `after` it. Labels are
//! then numbered anew. An edit changes nothing in data that are right already.

use serde::Deserialize;
use serde_json::Value as Json;

use crate::schema::parse_number;

const CORRECTIONS: &str = include_str!("corrections.json");

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Correction {
    from: String,
    to: Option<String>,
    reason: String,
    edits: Vec<Edit>,
}

#[derive(Deserialize)]
struct Edit {
    at: String,
    #[serde(flatten)]
    change: Change,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Change {
    Set(Json),
    Remove(serde::de::IgnoredAny),
    Before(Vec<Json>),
    After(Vec<Json>),
}

/// Corrects the `protocol.json` of a release. Returns a warning for each correction that does not fit these data.
pub(super) fn apply(release: &str, protocol: &mut Json) -> Vec<String> {
    let corrections: Vec<Correction> = serde_json::from_str(CORRECTIONS).expect("the built-in corrections are valid");
    let mut warnings = Vec::new();
    for correction in corrections.iter().filter(|correction| correction.covers(release)) {
        for edit in &correction.edits {
            if edit.apply(protocol).is_none() {
                let at = &edit.at;
                let reason = &correction.reason;
                warnings.push(format!("{release} has no `{at}`, so this correction was not made: {reason}"));
            }
        }
    }
    warnings
}

/// A release's name as numbers, which sort as releases do.
fn order(release: &str) -> Vec<u32> {
    release.split('.').map(|part| part.parse().unwrap_or_default()).collect()
}

impl Correction {
    fn covers(&self, release: &str) -> bool {
        let release = order(release);
        order(&self.from) <= release && self.to.as_deref().is_none_or(|to| release <= order(to))
    }
}

impl Edit {
    /// `None` if the path leads nowhere.
    fn apply(&self, protocol: &mut Json) -> Option<()> {
        let (path, name) = self.at.rsplit_once(' ')?;
        let parent = path.split(' ').try_fold(protocol, member)?;
        let parent = unwrapped(parent);
        match parent[0].as_str() {
            Some("container") => self.change.apply_to_list(parent.get_mut(1)?.as_array_mut()?, name),
            Some("bitflags") => self.change.apply_to_list(parent.pointer_mut("/1/flags")?.as_array_mut()?, name),
            Some("mapper") => self.change.apply_to_labels(parent.pointer_mut("/1/mappings")?, name),
            Some("switch") => self.change.apply_to_object(parent.pointer_mut("/1/fields")?, name),
            _ => self.change.apply_to_object(parent, name),
        }
    }
}

/// The type of a list's items or an option's value. Any other type is itself.
fn unwrapped(ty: &mut Json) -> &mut Json {
    let inner = match ty[0].as_str() {
        Some("array") => "/1/type",
        Some("option") => "/1",
        _ => return ty,
    };
    if ty.pointer(inner).is_none() {
        return ty;
    }
    unwrapped(ty.pointer_mut(inner).expect("it was there a moment ago"))
}

fn member<'a>(ty: &'a mut Json, name: &str) -> Option<&'a mut Json> {
    let ty = unwrapped(ty);
    match ty[0].as_str() {
        Some("container") => {
            let fields = ty.get_mut(1)?.as_array_mut()?;
            fields.iter_mut().find(|field| name_of(field) == name)?.get_mut("type")
        }
        Some("switch") => ty.pointer_mut("/1/fields")?.get_mut(name),
        _ => ty.get_mut(name),
    }
}

/// Of a label, a flag or a field.
fn name_of(entry: &Json) -> &str {
    entry.as_str().or(entry["name"].as_str()).unwrap_or("_")
}

impl Change {
    fn apply_to_object(&self, object: &mut Json, name: &str) -> Option<()> {
        let object = object.as_object_mut()?;
        match self {
            Change::Set(ty) => object.insert(name.into(), ty.clone()),
            Change::Remove(_) => object.shift_remove(name),
            Change::Before(_) | Change::After(_) => return None,
        };
        Some(())
    }

    fn apply_to_list(&self, entries: &mut Vec<Json>, name: &str) -> Option<()> {
        let position = entries.iter().position(|entry| name_of(entry) == name);
        let (index, added) = match self {
            Change::Set(ty) => {
                *entries[position?].get_mut("type")? = ty.clone();
                return Some(());
            }
            Change::Remove(_) => {
                entries.retain(|entry| name_of(entry) != name);
                return Some(());
            }
            Change::Before(added) => (position?, added),
            Change::After(added) => (position? + 1, added),
        };
        let is_new = |new: &&Json| entries.iter().all(|entry| name_of(entry) != name_of(new));
        let added: Vec<Json> = added.iter().filter(is_new).cloned().collect();
        entries.splice(index..index, added);
        Some(())
    }

    /// Only labels that are numbered from zero without a gap can be numbered anew.
    fn apply_to_labels(&self, mappings: &mut Json, name: &str) -> Option<()> {
        let mut labels = vec![Json::Null; mappings.as_object()?.len()];
        for (number, label) in mappings.as_object()? {
            *labels.get_mut(usize::try_from(parse_number(number)?).ok()?)? = label.clone();
        }
        self.apply_to_list(&mut labels, name)?;
        *mappings = labels.into_iter().enumerate().map(|(number, label)| (number.to_string(), label)).collect();
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn edited(mut protocol: Json, edit: Json) -> Option<Json> {
        serde_json::from_value::<Edit>(edit).unwrap().apply(&mut protocol)?;
        Some(protocol)
    }

    #[test]
    fn labels_are_numbered_anew_and_not_added_twice() {
        let labels = |mappings| json!({"Kind": ["option", ["mapper", {"type": "varint", "mappings": mappings}]]});
        let edit = json!({"at": "Kind a", "after": ["b"]});
        let expected = labels(json!({"0": "a", "1": "b", "2": "c"}));
        assert_eq!(edited(labels(json!({"0x00": "a", "0x01": "c"})), edit.clone()), Some(expected.clone()));
        assert_eq!(edited(expected.clone(), edit.clone()), Some(expected));
        assert_eq!(edited(labels(json!({"0": "a", "7": "c"})), edit), None);
    }

    #[test]
    fn a_correction_that_does_not_fit_is_reported_in_the_releases_that_it_covers() {
        let about_potions = |release| apply(release, &mut json!({})).iter().any(|it| it.contains("potion_contents"));
        assert_eq!(["1.20.4", "1.20.6", "1.21.1", "1.21.10"].map(about_potions), [false, true, true, false]);
    }
}
