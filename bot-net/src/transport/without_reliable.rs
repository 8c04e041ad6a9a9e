//! Stands in for `reliable/` in a build without the `reliable-udp` feature. Its types have no values, so only `of` can be
//! called.

use std::io;
use std::task::{Context, Poll};

use bot_packets::Side;
use bot_packets::schema::manifest::{Manifest, Transport};

use super::udp::Datagrams;
use crate::Outbox;

#[derive(Debug)]
pub(crate) enum ReliableUdp {}

#[derive(Debug)]
pub(super) enum Conversation {}

impl ReliableUdp {
    pub fn of(manifest: &Manifest) -> Result<Option<ReliableUdp>, String> {
        const LACKING: &str =
            "KCP and ENet need the cargo feature `reliable-udp` of bot-net, which this program was built without";
        match manifest.transport {
            Some(Transport::Kcp | Transport::Enet) => Err(LACKING.into()),
            _ => Ok(None),
        }
    }

    pub(super) fn is_opening(&self, _: &[u8]) -> bool {
        match *self {}
    }

    pub(super) fn start(&self, _: Side, _: Datagrams, _: Option<u32>) -> Box<Conversation> {
        match *self {}
    }
}

impl Conversation {
    pub async fn opened(&mut self) -> io::Result<u32> {
        match *self {}
    }

    pub fn poll_read(&mut self, _: &mut Context, _: &mut [u8]) -> Poll<io::Result<usize>> {
        match *self {}
    }

    pub fn poll_flush(&mut self, _: &mut Context, _: &mut Outbox) -> Poll<()> {
        match *self {}
    }

    pub fn close(&mut self, _: &mut Context) {
        match *self {}
    }

    pub fn pass_signals(&self, _: &mut Conversation) {
        match *self {}
    }
}
