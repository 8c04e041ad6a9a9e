//! Which packets `decode` shows.

use bot_net::recording::PacketLine;
use bot_packets::schema::did_you_mean;
use bot_packets::{Schema, Side};
use wildmatch::WildMatch;

use crate::{Error, console};

#[derive(clap::Args)]
#[command(next_help_heading = "Filters")]
pub struct Filter {
    /// Only these packets, by name or id; * stands for any text
    #[arg(long, visible_alias = "name", value_name = "NAME", value_delimiter = ',')]
    only: Vec<Pattern>,
    /// All but these
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    skip: Vec<Pattern>,
    /// Only one direction: c2s or s2c
    #[arg(long, value_parser = side)]
    pub dir: Option<Side>,
    /// Only this connection
    #[arg(long, value_name = "NUMBER")]
    conn: Option<u64>,
}

#[derive(Clone)]
struct Pattern {
    names: WildMatch,
    id: Option<u32>,
}

impl From<&str> for Pattern {
    fn from(text: &str) -> Pattern {
        Pattern { names: WildMatch::new(text), id: text.parse().ok() }
    }
}

pub fn side(text: &str) -> Result<Side, &'static str> {
    match text {
        "c2s" | "client" => Ok(Side::Client),
        "s2c" | "server" => Ok(Side::Server),
        _ => Err("write c2s or client, or s2c or server"),
    }
}

impl Filter {
    pub fn shows(&self, packet: &PacketLine) -> bool {
        let is_meant =
            |it: &Pattern| packet.name.is_some_and(|name| it.names.matches(name)) || it.id == Some(packet.id);
        (self.only.is_empty() || self.only.iter().any(is_meant))
            && !self.skip.iter().any(is_meant)
            && self.dir.is_none_or(|dir| dir == packet.origin.dir)
            && self.conn.is_none_or(|conn| conn == packet.origin.connection())
    }

    /// A name that the protocol lacks is only a warning where a handshake may pick another version.
    pub fn check_names(&self, schema: &Schema, is_final: bool) -> Result<(), Error> {
        let names = || schema.packets().iter().map(|def| def.name.as_str());
        let is_unknown = |it: &&Pattern| it.id.is_none() && !names().any(|name| it.names.matches(name));
        for pattern in self.only.iter().chain(&self.skip).filter(is_unknown).map(|it| it.names.to_string()) {
            let message = format!("there is no packet `{pattern}`{}", did_you_mean(&pattern, names()));
            if is_final {
                return Err(Error::Usage(message));
            }
            console::log(&format!("warning: in the newest version {message}"));
        }
        Ok(())
    }
}
