//! `protocol.toml`: everything about a protocol but its packet layouts.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;

use super::error::{SchemaError, SourceFile, toml_error};
use super::requests::Requests;
use super::transports::merged;
pub use super::transports::{Delivery, Enet, Kcp, Tls, Transport, WebSocket};
use super::types::ByteOrder;

/// The keys of a `protocol.toml`, each `None` where it is not set. The manual's `schema.md` has their defaults.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Manifest {
    /// The built-in game whose session logs in and plays.
    pub name: Option<String>,
    /// A built-in protocol, or the path of another `protocol.toml`.
    pub extends: Option<String>,
    /// The game versions that speak exactly this. Not inherited.
    pub versions: Vec<String>,
    /// Of a built-in game: the version meant when none is given.
    pub default: Option<String>,
    /// The version number that travels in the handshake.
    pub number: Option<i32>,
    /// TCP unless it is set.
    pub transport: Option<Transport>,
    /// Only for [`Transport::WebSocket`].
    pub websocket: Option<WebSocket>,
    /// Only for [`Transport::Kcp`].
    pub kcp: Option<Kcp>,
    /// Only for [`Transport::Enet`].
    pub enet: Option<Enet>,
    /// Its presence turns TLS on.
    pub tls: Option<Tls>,
    /// For a target that names none.
    pub port: Option<u16>,
    /// The service whose SRV record is followed when a target has no port, such as `_minecraft._tcp`.
    pub srv: Option<String>,
    /// Of every number whose type does not force one.
    pub byte_order: Option<ByteOrder>,
    /// A WHATWG encoding label.
    pub encoding: Option<String>,
    /// A server that sends a playing bot nothing for this many seconds counts as gone.
    pub silence_limit: Option<u32>,
    /// Its servers may keep a connection open after the client has closed it, so that is no sign of a dead one.
    pub half_open: Option<bool>,
    /// The state that connections start in, if not the first that the `.wire` files name.
    pub first_state: Option<String>,
    /// The further kinds of connection that a bot can open, each with a transport and a framing of its own.
    pub connections: BTreeMap<String, Manifest>,
    /// The shape of a frame.
    pub framing: Framing,
    /// Applied in this order where several are on one packet.
    pub rules: Vec<Rule>,
    /// How `request` matches answers.
    pub requests: Option<Requests>,
    /// Not inherited.
    pub protobuf: Option<Protobuf>,
    /// The path of a Lua script that makes frames of the transport's bytes, in place of a length or a delimiter.
    pub layer: Option<String>,
    /// The cipher that connections start with.
    pub cipher: Option<FixedCipher>,
    /// The path of a Lua session, which takes the place of a built-in game's.
    pub session: Option<String>,
    /// The path of Lua handlers that run before or after the session's own. A fork with a new `session` inherits none.
    pub patch: Option<String>,
    /// The session's settings, with their defaults.
    pub game: toml::Table,
    /// What a stock server tolerates. The session reads it.
    pub limits: toml::Table,
}

/// The family of a frame's shape.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FramingKind {
    /// A length, then the id and the body.
    #[default]
    Prefixed,
    /// A u16 of 14 id bits and the width of the length, then the length and the body.
    PackedHeader,
    /// A datagram is a frame: constant bytes, then the id and the body.
    Datagram,
}

/// The `[framing]` table. A frame is a prefix, a header, a payload and a delimiter, any of which may be empty.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Framing {
    /// Follows from the transport unless it is set.
    pub kind: Option<FramingKind>,
    /// The integer type of the length, such as `u16` or `varint`.
    pub length: Option<String>,
    /// The length counts its own bytes and all that follows them.
    pub length_counts_itself: Option<bool>,
    /// The integer type of the id, or `none`, `oneof` or `match`.
    pub id: Option<String>,
    /// The bits of that integer which are the id. The integer is then also part of the body, for its other bits.
    pub id_mask: Option<u32>,
    /// Where the length starts, after the prefix.
    pub length_offset: Option<u8>,
    /// Which bytes the length counts.
    pub length_counts: Option<LengthCounts>,
    /// Added to the stated length to get the true one.
    pub length_adjustment: Option<i16>,
    /// Makes the id part of the header, at this place after the prefix.
    pub id_offset: Option<u8>,
    /// Ends each frame, where no length does.
    pub delimiter: Option<String>,
    /// Of every frame's payload.
    pub compression: Option<Compression>,
    /// Packed headers from the client are followed by a u32 counter.
    pub client_sequence: Option<bool>,
    /// The bytes that open each of that side's frames.
    pub client_prefix: Option<Vec<u8>>,
    /// As `client_prefix`, for the server.
    pub server_prefix: Option<Vec<u8>>,
    /// Sent frames are padded with zeros until id and body are a multiple of this.
    pub pad_to: Option<u8>,
    /// The longest payload, in bytes as they travel.
    pub max_frame: Option<usize>,
    /// The most bytes that anything compressed may inflate to.
    pub max_inflated: Option<usize>,
}

/// Which bytes of a frame its length counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LengthCounts {
    /// All that follows the length.
    Rest,
    /// What follows the header and the id.
    Body,
    /// All of it, with the prefix.
    Frame,
}

/// A format of compressed streams.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Compression {
    /// RFC 1950.
    Zlib,
    /// RFC 1952.
    Gzip,
}

/// The `.proto` files whose messages become structs.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Protobuf {
    /// Their paths, from the protocol's folder or one of `include`.
    pub files: Vec<String>,
    /// Where files and their imports are looked for, after the protocol's own folder.
    pub include: Vec<String>,
    /// The message in whose `oneof` each of that side's packets travels.
    pub client_envelope: Option<String>,
    /// As `client_envelope`, for the server.
    pub server_envelope: Option<String>,
    /// As `Message.field`.
    pub secret: Vec<String>,
}

/// What a packet does to its connection.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    /// `SIDE NAME` or `SIDE STATE.NAME`.
    pub on: String,
    /// Applies only if these fields hold these numbers.
    #[serde(default)]
    pub when: BTreeMap<String, i64>,
    /// Applies only if the protocol's `number` is at least this.
    pub from: Option<i32>,
    /// Applies only if the protocol's `number` is below this.
    pub before: Option<i32>,
    /// The state that both directions go to.
    pub state: Option<String>,
    /// The state that the client's direction goes to, in place of `state`.
    pub client_state: Option<String>,
    /// The state that the server's direction goes to, in place of `state`.
    pub server_state: Option<String>,
    /// The field that holds the zlib threshold; a negative one ends compression.
    pub compress_from: Option<String>,
    /// The field in which the client states its protocol `number`.
    pub number_from: Option<String>,
    /// Starts a cipher in both directions.
    pub cipher: Option<CipherRule>,
    /// The WHATWG label of the text encoding from now on.
    pub encoding: Option<String>,
    /// This packet's own body is one gzip stream.
    #[serde(default)]
    pub gzip: bool,
    /// The `bytes` field that holds further frames, as one zlib stream.
    pub frames_in: Option<String>,
    /// This packet is one part of a split message.
    pub parts: Option<PartsRule>,
    /// This packet sends the client to another address.
    pub hop: Option<HopRule>,
    /// After this packet both directions are encrypted with a key that a listener cannot know.
    #[serde(default)]
    pub opaque: bool,
    /// The manifest that holds the rule, for messages.
    #[serde(skip)]
    pub file: String,
}

/// A cipher that holds from the first byte.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FixedCipher {
    /// The path of a Lua script.
    pub name: String,
    /// Given to the script as it is.
    pub key: Option<toml::Value>,
}

/// A cipher that holds from the frame after a packet.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CipherRule {
    /// A built-in cipher, or the path of a Lua script.
    pub name: String,
    /// The field that holds the key.
    pub key: String,
}

/// The fields in which a server names the address that its client connects to next.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HopRule {
    /// Text: a name or an address.
    pub host: String,
    /// A number, or a list of which the first counts.
    pub port: String,
}

/// The fields by which the datagrams of a split message are put in order.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PartsRule {
    /// Counts from 0.
    pub index: String,
    /// Set in the last part.
    pub last: String,
    /// A number that is the same in all parts of one message.
    pub group: Option<String>,
}

/// Whether a cipher's name is that of a file.
pub fn is_script(name: &str) -> bool {
    name.ends_with(".lua")
}

impl Manifest {
    /// The paths in it are made relative to the working folder.
    pub fn parse(file: &SourceFile) -> Result<Manifest, SchemaError> {
        let mut manifest: Manifest =
            toml::from_str(&file.text).map_err(|error| toml_error(&file.name, &file.text, &error))?;
        manifest.place(file);
        Ok(manifest)
    }

    /// Notes in its rules which file they stand in, and puts that file's folder before its paths.
    fn place(&mut self, file: &SourceFile) {
        for connection in self.connections.values_mut() {
            connection.place(file);
        }
        for rule in &mut self.rules {
            rule.file = file.name.clone();
        }
        let keyed = self.rules.iter_mut().flat_map(|rule| &mut rule.cipher).map(|it| &mut it.name);
        let ciphers = keyed.filter(|name| is_script(name)).chain(self.cipher.as_mut().map(|it| &mut it.name));
        let scripts = [&mut self.layer, &mut self.session, &mut self.patch].into_iter().flatten();
        let tls = self.tls.iter_mut().flat_map(Tls::paths);
        for path in ciphers.chain(scripts).chain(tls) {
            *path = Path::new(&file.name).with_file_name("").join(&*path).display().to_string();
        }
    }

    /// This manifest laid over the one it extends.
    pub(super) fn over(self, mut base: Manifest) -> Manifest {
        base.rules.retain(|old| !self.rules.iter().any(|new| (&new.on, &new.when) == (&old.on, &old.when)));
        base.rules.extend(self.rules);
        for (name, connection) in self.connections {
            let merged = connection.over(base.connections.remove(&name).unwrap_or_default());
            base.connections.insert(name, merged);
        }
        base.game.extend(self.game);
        base.limits.extend(self.limits);
        let new = self.framing;
        let old = base.framing;
        Manifest {
            name: self.name.or(base.name),
            versions: if self.versions.is_empty() { base.versions } else { self.versions },
            number: self.number.or(base.number),
            transport: self.transport.or(base.transport),
            websocket: merged(self.websocket, base.websocket, WebSocket::over),
            kcp: merged(self.kcp, base.kcp, Kcp::over),
            enet: merged(self.enet, base.enet, Enet::over),
            tls: merged(self.tls, base.tls, Tls::over),
            port: self.port.or(base.port),
            srv: self.srv.or(base.srv),
            byte_order: self.byte_order.or(base.byte_order),
            encoding: self.encoding.or(base.encoding),
            silence_limit: self.silence_limit.or(base.silence_limit),
            half_open: self.half_open.or(base.half_open),
            framing: Framing {
                kind: new.kind.or(old.kind),
                length: new.length.or(old.length),
                length_counts_itself: new.length_counts_itself.or(old.length_counts_itself),
                id: new.id.or(old.id),
                id_mask: new.id_mask.or(old.id_mask),
                length_offset: new.length_offset.or(old.length_offset),
                length_counts: new.length_counts.or(old.length_counts),
                length_adjustment: new.length_adjustment.or(old.length_adjustment),
                id_offset: new.id_offset.or(old.id_offset),
                delimiter: new.delimiter.or(old.delimiter),
                compression: new.compression.or(old.compression),
                client_sequence: new.client_sequence.or(old.client_sequence),
                client_prefix: new.client_prefix.or(old.client_prefix),
                server_prefix: new.server_prefix.or(old.server_prefix),
                pad_to: new.pad_to.or(old.pad_to),
                max_frame: new.max_frame.or(old.max_frame),
                max_inflated: new.max_inflated.or(old.max_inflated),
            },
            first_state: self.first_state.or(base.first_state),
            connections: base.connections,
            rules: base.rules,
            layer: self.layer.or(base.layer),
            requests: self.requests.or(base.requests),
            cipher: self.cipher.or(base.cipher),
            patch: self.patch.or(base.patch.filter(|_| self.session.is_none())),
            session: self.session.or(base.session),
            game: base.game,
            limits: base.limits,
            ..self
        }
    }
}
