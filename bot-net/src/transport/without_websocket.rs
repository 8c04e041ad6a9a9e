//! Stands in for `websocket.rs` in a build without the `websocket` feature. Its types have no values, so only `new` can
//! be called.

use std::io;
use std::task::{Context, Poll};

use bot_packets::schema::manifest::Manifest;

use super::layers::Stream;
use crate::Outbox;

#[derive(Debug)]
pub(super) enum WebSocket {}

pub(super) enum Messages {}

impl WebSocket {
    pub fn new(_: &Manifest, _: usize) -> Result<WebSocket, String> {
        Err("WebSocket needs the cargo feature `websocket` of bot-net, which this program was built without".into())
    }

    pub async fn connect(&self, _: &str, _: u16, _: bool, _: Box<dyn Stream>) -> io::Result<Messages> {
        match *self {}
    }

    pub async fn accept(&self, _: Box<dyn Stream>) -> io::Result<Messages> {
        match *self {}
    }
}

impl Messages {
    pub fn poll_read(&mut self, _: &mut Context, _: &mut [u8]) -> Poll<io::Result<usize>> {
        match *self {}
    }

    pub fn poll_flush(&mut self, _: &mut Context, _: &mut Outbox) -> Poll<io::Result<()>> {
        match *self {}
    }

    pub fn poll_close(&mut self, _: &mut Context) -> Poll<()> {
        match *self {}
    }
}
