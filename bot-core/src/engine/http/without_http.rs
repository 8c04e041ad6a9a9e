//! Stands in for `client.rs` in a build without the `http` feature.

use std::sync::Arc;

use crate::engine::Worker;
use crate::engine::destination::Dialer;
use crate::system::needs_feature;
use crate::{Failure, HttpRequest, HttpResponse, Outcome, Setup, cause};

pub(crate) struct Client;

impl Client {
    pub fn new(_: Arc<Setup>, _: Dialer) -> Client {
        Client
    }

    pub async fn fetch(&self, _: &Setup, _: Option<&Worker>, _: HttpRequest) -> Outcome<HttpResponse> {
        Err(Failure::new(cause::BAD_SCRIPT, needs_feature("HTTP", "http")))
    }
}
