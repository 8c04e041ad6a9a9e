//! HTTP requests, their answers and destinations, to and from Lua's tables. `web.lua` has checked those tables' types.

use std::collections::BTreeMap;
use std::time::Duration;

use bot_packets::Format;
use mlua::{BString, Lua, Table, Value};

use super::api::{Natives, duration};
use super::host::Host;
use super::vm::{decode_document, encode_document, to_lua};
use crate::{DEFAULT_TIMEOUT, Destination, Failure, HttpRequest, HttpResponse, Outcome};

pub(super) fn natives(natives: &Natives) -> mlua::Result<()> {
    // A job's value is JSON, which a body need not be, so the job fills a table instead.
    natives.method("http", |lua, it, (given, answer): (Table, Table)| {
        let (request, timeout) = request_of(lua, &given)?;
        let bot = it.bot.clone();
        let lua = lua.clone();
        Ok(it.bot.begin_job(async move { fill_answer(&lua, &answer, &bot.http(request).timeout(timeout).await?) }))
    })?;
    natives.method("connection", |_, it, name: Option<String>| it.add_connection(name.as_deref()))?;
    natives.method("head_for", |_, it, given: Table| it.bot.head_for(destination_of(&given)?).map(|()| true))
}

fn headers_of(given: &Table) -> Outcome<BTreeMap<String, String>> {
    let headers: Option<BTreeMap<String, String>> = given.raw_get("headers")?;
    let headers = headers.unwrap_or_default();
    // The first item of a list would become a header called 1.
    if headers.contains_key("1") {
        return Err(Failure::script("`headers` must be a table by name, such as { Accept = \"text/plain\" }"));
    }
    Ok(headers.into_iter().map(|(name, value)| (name.to_ascii_lowercase(), value)).collect())
}

/// The `headers`, and the `body` or `json`, which a request and an answer both have.
fn with_content(lua: &Lua, given: &Table, request: HttpRequest) -> Outcome<HttpRequest> {
    let request = HttpRequest { headers: headers_of(given)?, ..request };
    match (given.raw_get::<Option<BString>>("body")?, given.raw_get("json")?) {
        (body, Value::Nil) => Ok(HttpRequest { body: body.unwrap_or_default().into(), ..request }),
        (None, json) => match encode_document(lua, Format::Json, &json)? {
            Ok(text) => Ok(request.json_text(text)),
            Err(error) => Err(Failure::script(format!("in `json`: {error}"))),
        },
        _ => Err(Failure::script("give `body` or `json`, not both")),
    }
}

/// With its timeout.
pub(super) fn request_of(lua: &Lua, given: &Table) -> Outcome<(HttpRequest, Duration)> {
    let mut request = HttpRequest::new(&given.raw_get::<String>("method")?, given.raw_get::<String>("url")?);
    request.raises = given.raw_get("raise")?;
    if let Some(name) = given.raw_get("name")? {
        request.timing = name;
    }
    let timeout = given.raw_get::<Option<f64>>("timeout")?.map_or(Ok(DEFAULT_TIMEOUT), duration)?;
    Ok((with_content(lua, given, request)?, timeout))
}

fn fill_content(lua: &Lua, table: &Table, headers: &BTreeMap<String, String>, body: &[u8]) -> Outcome {
    table.raw_set("headers", to_lua(lua, headers)?)?;
    table.raw_set("body", lua.create_string(body)?)?;
    let json = decode_document(lua, Format::Json, body)?.ok().map(|(value, _)| value);
    Ok(table.raw_set("json", json.filter(|value| !value.is_null()))?)
}

pub(super) fn fill_answer(lua: &Lua, answer: &Table, response: &HttpResponse) -> Outcome {
    answer.raw_set("status", response.status)?;
    fill_content(lua, answer, &response.headers, &response.body)
}

pub(super) fn destination_of(given: &Table) -> Outcome<Destination> {
    Ok(Destination {
        target: given.raw_get("target")?,
        path: given.raw_get("path")?,
        headers: headers_of(given)?,
        number: given.raw_get("number")?,
    })
}

impl Host {
    /// What the `on_http` of the server script that it has loaded answers.
    pub fn answer_http(&self, request: &HttpRequest) -> Outcome<HttpResponse> {
        let lua = &self.vm.lua;
        let asked = lua.create_table_from([("method", request.method.as_str()), ("path", request.url.as_str())])?;
        fill_content(lua, &asked, &request.headers, &request.body)?;
        let (answer, problem): (Option<Table>, Option<BString>) = self.call("answer_http", asked)?;
        let answer = answer.ok_or_else(|| Failure::script(problem.unwrap_or_default().to_string()))?;
        let content = with_content(lua, &answer, HttpRequest::new("", ""))?;
        let status = answer.raw_get::<Option<u16>>("status")?.unwrap_or(200);
        Ok(HttpResponse::new(status, content.headers, content.body))
    }
}
