//! The address of a request: the one that it was given, and those that it is redirected to.

use url::Url;

use super::secrets::is_secret_header;
use crate::{Failure, HttpRequest, Outcome, Setup, cause};

fn is_web_address(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https") && url.username().is_empty() && url.password().is_none()
}

pub(super) fn first_url(setup: &Setup, text: &str) -> Outcome<Url> {
    let scheme = if setup.dialect.protocol.manifest.tls.is_some() { "https" } else { "http" };
    let origin = if text.starts_with('/') { format!("{scheme}://{}", setup.target) } else { String::new() };
    Url::parse(&(origin + text)).ok().filter(is_web_address).ok_or_else(|| {
        Failure::script("a `url` is a path from `/`, or an http:// or https:// address without a name and password")
    })
}

/// Changes the request as a browser would, and gives its new address.
pub fn redirect(request: &mut HttpRequest, from: &Url, status: u16, location: &str) -> Outcome<Url> {
    let unusable = || Failure::new(cause::PROTOCOL, "the server redirected it to something that is no web address");
    let to = from.join(location).ok().filter(is_web_address).ok_or_else(unusable)?;
    if from.scheme() == "https" && to.scheme() == "http" {
        return Err(Failure::new(cause::ADDRESS_REFUSED, "the server redirected it from https to http"));
    }
    if to.origin() != from.origin() {
        request.headers.retain(|name, _| name != "host" && !is_secret_header(name));
    }
    let becomes_get = if status == 303 { request.method != "HEAD" } else { status < 303 && request.method == "POST" };
    if becomes_get {
        request.method = "GET".into();
        request.body.clear();
        request.headers.retain(|name, _| !name.starts_with("content-"));
    }
    Ok(to)
}

#[test]
fn a_redirect_keeps_credentials_to_their_origin() {
    let from = Url::parse("https://a.test/login").unwrap();
    let follow = |status, location| {
        let mut request = HttpRequest::new("post", "/").header("Authorization", "x").json(&1.into());
        let to = redirect(&mut request, &from, status, location).map_err(|failure| failure.cause)?;
        let names: Vec<_> = request.headers.into_keys().collect();
        Ok(format!("{} {to} {} {}", request.method, names.join(","), request.body.len()))
    };
    assert_eq!(follow(307, "b?c"), Ok("POST https://a.test/b?c authorization,content-type 1".into()));
    assert_eq!(follow(302, "/b"), Ok("GET https://a.test/b authorization 0".into()));
    assert_eq!(follow(308, "//a.test:8/"), Ok("POST https://a.test:8/ content-type 1".into()));
    assert_eq!(follow(302, "http://a.test/"), Err(cause::ADDRESS_REFUSED));
    for location in ["file:///b", "https://name:word@a.test/", "https://["] {
        assert_eq!(follow(302, location), Err(cause::PROTOCOL));
    }
}
