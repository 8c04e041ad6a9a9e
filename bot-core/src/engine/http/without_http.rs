//! Stands in for `client.rs` in a build without the `http` feature.

use crate::engine::Worker;
use crate::system::needs_feature;
use crate::{Failure, HttpRequest, HttpResponse, Outcome, cause};

pub(crate) struct Client;

impl Client {
    pub fn new(_: &Worker, _: u64) -> Client {
        Client
    }

    pub async fn fetch(&self, _: &Worker, _: HttpRequest) -> Outcome<HttpResponse> {
        Err(Failure::new(cause::BAD_SCRIPT, needs_feature("HTTP", "http")))
    }
}
