//! The types of verbs' arguments and results, and how a script gives them.

use std::time::Duration;

use serde_json::{Map, Value as Json};

use crate::world::{Entity, Item, Window};
use crate::{Failure, Outcome, VerbSpec};

/// Something that a verb can take.
pub trait Argument: Sized {
    /// As a LuaLS annotation.
    const LUA_TYPE: &'static str;
    /// As an error names it: "expected a ...".
    const EXPECTED: &'static str;

    /// `None` if a script's value is not of this type.
    fn read(value: &Json) -> Option<Self>;

    /// What the value must be, if it is out of range.
    fn problem(&self) -> Option<&'static str> {
        None
    }

    /// [`Argument::problem`] as an error of the verb.
    fn check(&self, verb: &VerbSpec, name: &str) -> Outcome {
        let refuse = |needed| Err(Failure::script(format!("`{}` needs a {name} {needed}", verb.name)));
        self.problem().map_or(Ok(()), refuse)
    }
}

/// Something that a verb can give.
pub trait VerbOutput: serde::Serialize + 'static {
    /// As a LuaLS annotation.
    const LUA_TYPE: &'static str;
}

impl VerbOutput for () {
    const LUA_TYPE: &'static str = "nil";
}

impl VerbOutput for bool {
    const LUA_TYPE: &'static str = "boolean";
}

impl VerbOutput for i64 {
    const LUA_TYPE: &'static str = "integer";
}

impl VerbOutput for Item {
    const LUA_TYPE: &'static str = "Item";
}

impl VerbOutput for Vec<Item> {
    const LUA_TYPE: &'static str = "Item[]";
}

impl VerbOutput for Window {
    const LUA_TYPE: &'static str = "Window";
}

/// A script's arguments to one call.
pub struct Arguments {
    spec: &'static VerbSpec,
    values: std::vec::IntoIter<Json>,
    options: Map<String, Json>,
}

fn mismatch(expected: &str, found: &Json, spec: &VerbSpec) -> Failure {
    let found = match found {
        Json::Null => "nil",
        Json::Bool(_) => "boolean",
        Json::Number(_) => "number",
        Json::String(_) => "string",
        Json::Array(_) | Json::Object(_) => "table",
    };
    Failure::script(format!("expected a {expected}, found {found}, in {}", spec.usage()))
}

impl Arguments {
    pub(super) fn new(spec: &'static VerbSpec, mut values: Vec<Json>) -> Outcome<Arguments> {
        let is_known = |name: &str| name == "timeout" || spec.options.iter().any(|option| option.name == name);
        // The options may follow the last argument that was given, with no nils for those left out.
        let is_early = spec.arguments.get(values.len().wrapping_sub(1)).is_some_and(|last| last.is_optional);
        let only_options = |last: &mut Json| last.as_object().is_some_and(|it| it.keys().all(|name| is_known(name)));
        let early_options = values.pop_if(|last| is_early && only_options(last));
        values.resize(spec.arguments.len() + 1, Json::Null);
        let last = values.pop();
        let options = match early_options.or(last).unwrap_or_default() {
            Json::Null => Map::new(),
            Json::Object(options) => options,
            other => return Err(mismatch("table", &other, spec)),
        };
        if let Some(unknown) = options.keys().find(|name| !is_known(name)) {
            return Err(Failure::script(format!("there is no option `{unknown}` in {}", spec.usage())));
        }
        Ok(Arguments { spec, values: values.into_iter(), options })
    }

    fn convert<T: Argument>(&self, value: &Json, default: Option<T>) -> Outcome<T> {
        let converted = if value.is_null() { default } else { T::read(value) };
        converted.ok_or_else(|| mismatch(T::EXPECTED, value, self.spec))
    }

    /// The next argument, or `default` if the script left it out.
    pub fn next<T: Argument>(&mut self, default: Option<T>) -> Outcome<T> {
        let value = self.values.next().unwrap_or_default();
        self.convert(&value, default)
    }

    /// The option of that name, or `default` if the script left it out.
    pub fn option<T: Argument>(&self, name: &str, default: Option<T>) -> Outcome<T> {
        self.convert(self.options.get(name).unwrap_or(&Json::Null), default)
    }
}

/// Lua's division gives floats, and a whole one is as good as an integer.
fn integer(value: &Json) -> Option<i64> {
    value.as_i64().or_else(|| value.as_f64().filter(|float| float.fract() == 0.0).map(|float| float as i64))
}

/// A script gives an entity or an item itself, or its id.
fn id_of(value: &Json) -> Option<i64> {
    integer(value.get("id").unwrap_or(value))
}

/// An entity, by its id.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct EntityId(pub i64);

impl From<i64> for EntityId {
    fn from(id: i64) -> EntityId {
        EntityId(id)
    }
}

impl From<&Entity> for EntityId {
    fn from(entity: &Entity) -> EntityId {
        EntityId(entity.id)
    }
}

impl Argument for EntityId {
    const LUA_TYPE: &'static str = "Entity|integer";
    const EXPECTED: &'static str = "number";

    fn read(value: &Json) -> Option<EntityId> {
        id_of(value).map(EntityId)
    }
}

/// An item that is carried, or in a window.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ItemChoice {
    /// The one with this id.
    Id(i64),
    /// The one of that very name, or else the first whose name holds it.
    Name(String),
}

impl From<i64> for ItemChoice {
    fn from(id: i64) -> ItemChoice {
        ItemChoice::Id(id)
    }
}

impl From<&str> for ItemChoice {
    fn from(name: &str) -> ItemChoice {
        ItemChoice::Name(name.into())
    }
}

impl From<&Item> for ItemChoice {
    fn from(item: &Item) -> ItemChoice {
        ItemChoice::Id(item.id)
    }
}

impl Argument for ItemChoice {
    const LUA_TYPE: &'static str = "Item|integer|string";
    const EXPECTED: &'static str = "number or a string";

    fn read(value: &Json) -> Option<ItemChoice> {
        value.as_str().map(ItemChoice::from).or_else(|| id_of(value).map(ItemChoice::Id))
    }
}

/// How many: 1 or more.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Count(pub i64);

impl From<i64> for Count {
    fn from(count: i64) -> Count {
        Count(count)
    }
}

impl Argument for Count {
    const LUA_TYPE: &'static str = "integer";
    const EXPECTED: &'static str = "whole number";

    fn read(value: &Json) -> Option<Count> {
        integer(value).map(Count)
    }

    fn problem(&self) -> Option<&'static str> {
        (self.0 < 1).then_some("of 1 or more")
    }
}

impl Argument for String {
    const LUA_TYPE: &'static str = "string";
    const EXPECTED: &'static str = "string";

    fn read(value: &Json) -> Option<String> {
        value.as_str().map(Into::into)
    }
}

impl Argument for bool {
    const LUA_TYPE: &'static str = "boolean";
    const EXPECTED: &'static str = "boolean";

    fn read(value: &Json) -> Option<bool> {
        value.as_bool()
    }
}

impl Argument for i64 {
    const LUA_TYPE: &'static str = "integer";
    const EXPECTED: &'static str = "whole number";

    fn read(value: &Json) -> Option<i64> {
        integer(value)
    }
}

impl Argument for f64 {
    const LUA_TYPE: &'static str = "number";
    const EXPECTED: &'static str = "number";

    fn read(value: &Json) -> Option<f64> {
        value.as_f64()
    }
}

/// In seconds.
impl Argument for Duration {
    const LUA_TYPE: &'static str = "number";
    const EXPECTED: &'static str = "time of 0 or more seconds";

    fn read(value: &Json) -> Option<Duration> {
        let seconds = value.as_f64().filter(|&seconds| seconds >= 0.0)?;
        Some(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
    }
}

impl<T: Argument> Argument for Option<T> {
    const LUA_TYPE: &'static str = T::LUA_TYPE;
    const EXPECTED: &'static str = T::EXPECTED;

    fn read(value: &Json) -> Option<Option<T>> {
        T::read(value).map(Some)
    }

    fn problem(&self) -> Option<&'static str> {
        self.as_ref()?.problem()
    }
}
