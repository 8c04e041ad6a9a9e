//! Stands in for `tls.rs` in a build without the `tls` feature. Its type has no values, so only `new` can be called.

use std::io;

use bot_packets::Side;
use bot_packets::schema::manifest;
use tokio::net::TcpStream;

#[derive(Debug)]
pub(super) enum Tls {}

pub(super) fn explain(error: io::Error) -> io::Error {
    error
}

impl Tls {
    pub fn new(_: manifest::Tls) -> Result<Tls, String> {
        Err("`[tls]` needs the cargo feature `tls` of bot-net, which this program was built without".into())
    }

    pub fn prepare(&self, _: Side) -> io::Result<()> {
        match *self {}
    }

    pub async fn connect(&self, _: &str, _: TcpStream) -> io::Result<TcpStream> {
        match *self {}
    }

    pub async fn accept(&self, _: TcpStream) -> io::Result<TcpStream> {
        match *self {}
    }
}
