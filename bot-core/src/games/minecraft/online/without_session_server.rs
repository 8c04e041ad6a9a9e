//! Stands in for `session_server.rs` in a build without the `minecraft-online` feature.

use super::Identity;
use crate::system::needs_feature;
use crate::{Failure, Outcome, SetupError, cause};

pub(in super::super) struct SessionServer;

impl SessionServer {
    pub fn new(_: &str) -> Result<SessionServer, SetupError> {
        Ok(SessionServer)
    }

    pub(super) async fn join(&self, _: &Identity, _: &str) -> Outcome {
        Err(Failure::new(cause::ONLINE_MODE, needs_feature("a server in online mode", "minecraft-online")))
    }
}
