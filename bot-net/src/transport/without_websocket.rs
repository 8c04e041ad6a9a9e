//! Stands in for `websocket/` in a build without the `websocket` feature. Its types have no values, so only their
//! constructors can be called.

use std::io;
use std::task::{Context, Poll};

use bot_packets::schema::manifest::Manifest;

use super::layers::{Authority, Stream};
use crate::{Outbox, Upgrade};

#[derive(Debug)]
pub(super) enum WebSocket {}

pub(super) enum Messages {}

pub(super) enum Request {}

#[cfg(feature = "pcap")]
pub(crate) struct Captured<'a>(&'a WebSocket);

impl WebSocket {
    pub fn new(_: &Manifest, _: usize, _: usize) -> Result<WebSocket, String> {
        Err("WebSocket needs the cargo feature `websocket` of bot-net, which this program was built without".into())
    }

    pub async fn connect(&self, _: Authority<'_>, _: &Upgrade, _: Box<dyn Stream>) -> io::Result<Messages> {
        match *self {}
    }

    pub async fn accept(&self, _: Box<dyn Stream>) -> io::Result<Messages> {
        match *self {}
    }

    pub async fn read_request(&self, _: Box<dyn Stream>) -> io::Result<Request> {
        match *self {}
    }
}

impl Request {
    pub async fn pass(self, _: &WebSocket, _: Authority<'_>, _: Box<dyn Stream>) -> io::Result<Option<[Messages; 2]>> {
        match self {}
    }
}

impl Messages {
    pub fn poll_read(&mut self, _: &mut Context, _: &mut [u8]) -> Poll<io::Result<usize>> {
        match *self {}
    }

    pub fn pass_signals(&mut self, _: &mut Messages) {
        match *self {}
    }

    pub fn poll_flush(&mut self, _: &mut Context, _: &mut Outbox) -> Poll<io::Result<()>> {
        match *self {}
    }

    pub fn poll_close(&mut self, _: &mut Context) -> Poll<()> {
        match *self {}
    }
}

#[cfg(feature = "pcap")]
impl Captured<'_> {
    pub fn new(_: &crate::Dialect) -> Option<Self> {
        None
    }

    pub fn feed(&mut self, _: bot_packets::Side, _: &[u8]) -> Result<(), crate::TransportError> {
        match *self.0 {}
    }

    pub fn next(&mut self, _: bot_packets::Side) -> Result<Option<Vec<u8>>, crate::TransportError> {
        match *self.0 {}
    }

    pub fn take_notes(&mut self) -> Vec<String> {
        match *self.0 {}
    }

    pub fn end(&mut self, _: bot_packets::Side) -> Result<(), crate::TransportError> {
        match *self.0 {}
    }
}
