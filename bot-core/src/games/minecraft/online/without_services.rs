//! Stands in for `services/` in a build without the `minecraft-online` feature.

use std::sync::Arc;

use bot_packets::Secrets;

use super::{ChatKey, Identity, Settings};
use crate::system::needs_feature;
use crate::{Failure, Outcome, SetupError, cause};

pub(in super::super) struct Services;

/// No value of it can exist.
pub(super) enum PrivateKey {}

impl PrivateKey {
    pub fn sign(&self, _: &[u8]) -> Outcome<Vec<u8>> {
        match *self {}
    }
}

fn unavailable() -> Failure {
    Failure::new(cause::ONLINE_MODE, needs_feature("a server in online mode", "minecraft-online"))
}

impl Services {
    pub fn new(_: &Settings) -> Result<Services, SetupError> {
        Ok(Services)
    }

    pub fn signed_in(&self, _: &str) -> Outcome<Option<Identity>> {
        Ok(None)
    }

    pub(super) fn no_account(&self) -> Failure {
        unavailable()
    }

    pub(super) async fn join(&self, _: &Identity, _: &str, _: &Secrets) -> Outcome {
        Err(unavailable())
    }

    pub(super) fn gives_chat_keys(&self) -> bool {
        false
    }

    pub(super) async fn chat_key(&self, _: &Identity) -> Outcome<Arc<ChatKey>> {
        Err(unavailable())
    }
}
