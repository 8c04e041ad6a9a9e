//! The one bridge from scripts to verbs, and their annotations.

use std::fmt::Write;

use mlua::{Value, Variadic};
use serde_json::Value as Json;

use super::api::Natives;
use crate::games::all_verbs;
use crate::{Failure, Outcome, Parameter, VerbSpec};

/// A table is an entity, an item, options or a query. The deepest that any needs is a list of plain values in it.
const MAX_DEPTH: u8 = 2;

fn to_json(value: &Value, depth: u8) -> Outcome<Json> {
    Ok(match value {
        Value::Nil => Json::Null,
        Value::Boolean(value) => (*value).into(),
        Value::Integer(value) => (*value).into(),
        // JSON has no infinity, and `math.huge` is how a script says "for ever".
        Value::Number(value) if !value.is_nan() => value.clamp(f64::MIN, f64::MAX).into(),
        Value::String(text) => {
            text.to_str().map_err(|_| Failure::script("an action needs UTF-8 text"))?.to_owned().into()
        }
        Value::Table(table) if depth < MAX_DEPTH => {
            let mut members = serde_json::Map::new();
            for pair in table.pairs::<Value, Value>() {
                let (key, member) = pair?;
                // What a verb does not look at, such as an entity's `raw`, must not make it fail.
                let member = to_json(&member, depth + 1).or_else(|it| if depth > 0 { Ok(Json::Null) } else { Err(it) });
                members.insert(key.to_string()?, member?);
            }
            Json::Object(members)
        }
        _ if depth > 0 => Json::Array(Vec::new()),
        other => return Err(Failure::script(format!("an action cannot take this {}", other.type_name()))),
    })
}

pub(super) fn natives(natives: &Natives) -> mlua::Result<()> {
    let verbs = all_verbs(natives.game());
    let names: Vec<&str> = verbs.iter().map(|entry| entry.spec.name).collect();
    natives.function("verb_names", move |_, _, ()| Ok(names.clone()))?;
    let game = natives.game();
    let travels = game.is_some_and(|game| game.verbs().find("travel").is_some());
    natives.function("travels", move |_, _, ()| Ok(travels))?;
    let starts: Vec<_> = verbs.iter().map(|entry| entry.start_from_script).collect();
    natives.method("verb", move |_, it, (number, arguments): (usize, Variadic<Value>)| {
        let values = arguments.iter().map(|value| to_json(value, 0)).collect::<Outcome<_>>()?;
        Ok(it.bot.begin_job(starts[number - 1](it.bot.clone(), values)?))
    })
}

/// The verb as a method of the class `Bot`, for LuaLS.
pub(super) fn annotation(spec: &VerbSpec) -> String {
    let mut text: String = spec.doc.iter().map(|line| format!("---{}\n", line.trim_start())).collect();
    let mut names = String::new();
    for Parameter { name, lua_type, is_optional } in spec.arguments {
        let _ = writeln!(text, "---@param {name}{} {lua_type}", if *is_optional { "?" } else { "" });
        let _ = write!(names, "{name}, ");
    }
    let options: String = spec.options.iter().map(|it| format!("{}: {}?, ", it.name, it.lua_type)).collect();
    let _ = writeln!(text, "---@param given? {{ {options}timeout: number? }}");
    let _ = writeln!(text, "---@return {}\nfunction Bot:{}({names}given) end\n", spec.returns, spec.name);
    text
}
