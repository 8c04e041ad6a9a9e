//! Learns the passwords and tokens that pass over HTTP, so that they are masked where they come again: in a packet that
//! is recorded, or in a server's complaint.

use std::cell::RefCell;

use bot_packets::schema::is_secret_name;
use bot_packets::{Secrets, Value, View};
use percent_encoding::percent_decode_str;
use rustc_hash::FxHashMap;

use crate::HttpResponse;
use crate::model::with_json;

/// How many names a thread remembers its verdict on, and how long one of them can be.
const MAX_REMEMBERED: usize = 1024;
const LONGEST_REMEMBERED: usize = 64;

/// Every answer has the same few names again, and judging one costs more than parsing its value does.
fn is_credential(name: &str) -> bool {
    thread_local! {
        static VERDICTS: RefCell<FxHashMap<String, bool>> = RefCell::default();
    }
    VERDICTS.with_borrow_mut(|verdicts| {
        verdicts.get(name).copied().unwrap_or_else(|| {
            if verdicts.len() == MAX_REMEMBERED {
                verdicts.clear();
            }
            let verdict = names_a_credential(name);
            if name.len() <= LONGEST_REMEMBERED {
                verdicts.insert(name.into(), verdict);
            }
            verdict
        })
    })
}

/// On the web a session's id is as good as its password, although in a game's packets it is often only a number.
fn names_a_credential(name: &str) -> bool {
    let joined = name.to_ascii_lowercase().replace(['_', '-'], "");
    is_secret_name(name) || joined.ends_with("sessionid") || ["sid", "session"].contains(&joined.as_str())
}

pub(super) fn is_secret_header(name: &str) -> bool {
    name.to_ascii_lowercase().ends_with("authorization") || is_credential(name)
}

/// Also for the request that opens a WebSocket.
pub(crate) fn learn_from_request<'a>(
    known: &Secrets,
    url: &str,
    headers: impl IntoIterator<Item = (&'a String, &'a String)>,
    body: &[u8],
) {
    learn_from_form(known, url.split_once('?').map_or("", |(_, query)| query));
    learn_from_headers(known, headers);
    if with_json(body, |json| learn_from_json(known, json)).is_none() {
        learn_from_form(known, str::from_utf8(body).unwrap_or_default());
    }
}

/// Learns from its cookies, its other headers and its JSON.
pub fn learn_from_response(known: &Secrets, response: &HttpResponse) {
    learn_from_headers(known, &response.headers);
    with_json(&response.body, |json| learn_from_json(known, json));
}

fn learn_from_headers<'a>(known: &Secrets, headers: impl IntoIterator<Item = (&'a String, &'a String)>) {
    for (name, value) in headers.into_iter().filter(|(name, _)| is_secret_header(name)) {
        if name.eq_ignore_ascii_case("cookie") {
            learn_from_cookies(known, value.split(';'));
        } else if name.eq_ignore_ascii_case("set-cookie") {
            // What follows the first semicolon says where the cookie holds.
            learn_from_cookies(known, value.lines().filter_map(|line| line.split(';').next()));
        } else {
            // A scheme, such as `Bearer`, may stand before the secret.
            known.learn(value.rsplit(' ').next().unwrap_or_default().as_bytes());
        }
    }
}

fn learn_from_cookies<'a>(known: &Secrets, cookies: impl Iterator<Item = &'a str>) {
    for (_, value) in cookies.filter_map(|cookie| cookie.split_once('=')) {
        known.learn(value.trim().as_bytes());
    }
}

fn learn_from_form(known: &Secrets, form: &str) {
    let fields = form.split('&').filter_map(|field| field.split_once('='));
    for (_, value) in fields.filter(|(name, _)| is_credential(name)) {
        known.learn(&percent_decode_str(value).collect::<Vec<u8>>());
    }
}

/// The JSON parser has bounded the depth.
fn learn_from_json(known: &Secrets, json: Value) {
    match json.view() {
        View::List(_) => json.children().for_each(|item| learn_from_json(known, item)),
        View::Map => {
            for (name, member) in json.entries() {
                match member.view() {
                    View::Text(text) if is_credential(name) => known.learn(text.as_bytes()),
                    _ => learn_from_json(known, member),
                }
            }
        }
        _ => {}
    }
}

#[test]
fn what_is_named_like_a_secret_is_learned_and_nothing_else() {
    let known = Secrets::default();
    let headers = [("Authorization", "Bearer aaaaa1"), ("Cookie", "a=bbbbb2; b=ccccc3"), ("Origin", "plain1")];
    let headers = headers.map(|(name, value)| (name.to_string(), value.to_string()));
    let headers = headers.iter().map(|(name, value)| (name, value));
    learn_from_request(&known, "/in?room=plain2&token=dd%2Fdd4", headers, b"user=plain3&password=eeeee5");
    let cookies = [("set-cookie".into(), "s=fffff6; Path=plain4\nt=ggggg7".into())].into();
    let body = br#"{"users": [{"name": "plain5", "accessToken": "hhhhh8"}], "jwt": "iiiii9", "sessionId": "jjjjj0"}"#;
    learn_from_response(&known, &HttpResponse::new(200, cookies, body.into()));

    for secret in ["aaaaa1", "bbbbb2", "ccccc3", "dd/dd4", "eeeee5", "fffff6", "ggggg7", "hhhhh8", "iiiii9", "jjjjj0"] {
        assert_eq!(known.mask_text(secret), "******", "{secret}");
    }
    let plain = "Bearer plain1 plain2 plain3 plain4 plain5";
    assert_eq!(known.mask_text(plain), plain);
}
