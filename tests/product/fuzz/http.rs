//! What is read out of an HTTP answer: its secrets, and where it redirects to.

use bot_core::games::parsers::{learn_from_response, redirect};
use bot_core::{HttpRequest, HttpResponse};
use bot_packets::Secrets;

use super::Target;

pub const HTTP: Target = Target { name: "http", seeds, check };

/// A `Location`, a `Set-Cookie` and a body, a line each.
fn seeds() -> Vec<Vec<u8>> {
    let locations = ["/a?b#c", "//b.test:8/", "https://[::1]/../a", "https://A.test:443/%2e"];
    locations.map(|it| format!("{it}\nid=abcde; Path=/\n{{\"token\":\"fghij\",\"a\":[{{}}]}}").into()).into()
}

fn check(input: &[u8]) -> Option<()> {
    let mut lines = input.splitn(3, |&byte| byte == b'\n');
    let location = String::from_utf8_lossy(lines.next()?);
    let headers = [("set-cookie".into(), String::from_utf8_lossy(lines.next()?).into())];
    let response = HttpResponse::new(307, headers.into(), lines.next()?.into());
    let known = Secrets::default();
    learn_from_response(&known, &response);
    let json = response.json();
    let token = json.as_ref().and_then(|json| json["token"].as_str());
    if let Some(token) = token.filter(|it| (5..8000).contains(&it.len()) && it.chars().all(char::is_alphanumeric)) {
        assert!(known.mask_text(token).chars().all(|it| it == '*'));
    }

    let mut request = HttpRequest::new("GET", "/").header("Cookie", "a=b");
    let to = redirect(&mut request, &"https://a.test/b/".parse().unwrap(), 307, &location).ok()?;
    assert!(to.as_str().starts_with("https://"));
    assert_eq!(request.headers.contains_key("cookie"), to.as_str().starts_with("https://a.test/"));
    Some(())
}
