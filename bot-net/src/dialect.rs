//! A protocol made ready for connections: its framing, and what each packet does to the stream.

use std::sync::Arc;

use bot_packets::schema::did_you_mean;
use bot_packets::schema::manifest::{Rule, Transport, is_script};
use bot_packets::{Codec, Encoding, PacketDef, PacketIndex, Protocol, Schema, SchemaError, Side, StateId};

use crate::frame::{Framer, frames_are_messages};
use crate::rules::{Effect, PacketRules, packets_of};
use crate::transport::{Layers, ReliableUdp};
use crate::{Cipher, CipherFactory, CipherKey, CipherMaker, FrameError, Interest, LayerMaker};

const DEFAULT_LIMIT: usize = 16 << 20;
/// Keeps every offset in a decoded packet within 32 bits.
const HIGHEST_LIMIT: usize = 1 << 30;

/// Each loads the script at a path.
#[derive(Debug, Clone, Copy)]
pub struct ScriptLoaders {
    /// For a `cipher` that names a file.
    pub cipher: fn(&str) -> Result<Arc<dyn CipherMaker>, String>,
    /// For a `layer`.
    pub layer: fn(&str) -> Result<Arc<dyn LayerMaker>, String>,
}

fn needs_lua<T>(path: &str) -> Result<T, String> {
    Err(format!("{path} needs Lua; use `bot_core::load_protocol`"))
}

/// Shared by every connection that speaks one protocol.
#[derive(Debug)]
pub struct Dialect {
    /// The packets and settings that it was made from.
    pub protocol: Protocol,
    /// By sender.
    framers: [Framer; 2],
    /// The cipher that connections start with.
    first_cipher: Option<Arc<dyn CipherMaker>>,
    pub(crate) layer: Option<Arc<dyn LayerMaker>>,
    /// A rule can replace the cipher between two frames.
    pub(crate) can_rekey: bool,
    pub(crate) layers: Option<Arc<Layers>>,
    pub(crate) reliable: Option<ReliableUdp>,
    /// Each frame is written on its own.
    pub(crate) needs_boundaries: bool,
    pub(crate) max_inflated: usize,
    pub(crate) pad_to: usize,
    pub(crate) first_state: StateId,
    pub(crate) encoding: &'static Encoding,
    /// By packet index.
    rules: Vec<PacketRules>,
    required: Interest,
}

impl Dialect {
    /// Loads a protocol by the name users give it, with the built-in ciphers only. `bot_core::load_protocol` adds Lua.
    pub fn load(name: &str) -> Result<Arc<Dialect>, SchemaError> {
        Dialect::new(Protocol::load(name)?, crate::games::CIPHERS)
    }

    /// Checks the protocol's framing and rules, which can name any of `ciphers`.
    pub fn new(protocol: Protocol, ciphers: &[(&str, CipherFactory)]) -> Result<Arc<Dialect>, SchemaError> {
        Dialect::with_scripts(protocol, ciphers, ScriptLoaders { cipher: needs_lua, layer: needs_lua })
    }

    /// Like [`Dialect::new`], for a protocol whose ciphers may be scripts, and which may have a layer.
    pub fn with_scripts(
        protocol: Protocol,
        ciphers: &[(&str, CipherFactory)],
        load: ScriptLoaders,
    ) -> Result<Arc<Dialect>, SchemaError> {
        let find_cipher = |name: &str| match ciphers.iter().find(|it| it.0 == name) {
            Some(built_in) => Ok(Arc::new(built_in.1) as Arc<dyn CipherMaker>),
            None if is_script(name) => (load.cipher)(name),
            None => Err(format!("there is no cipher `{name}`{}", did_you_mean(name, ciphers.iter().map(|it| it.0)))),
        };
        let manifest = &protocol.manifest;
        let schema = &protocol.schema;
        let invalid = |message| SchemaError::Manifest { file: protocol.name.clone(), message };
        let limit = |setting: Option<usize>| setting.unwrap_or(DEFAULT_LIMIT).min(HIGHEST_LIMIT);
        let max_frame = limit(manifest.framing.max_frame);
        let framer = |sender| Framer::new(manifest, sender, max_frame).map_err(invalid);
        let framers = [framer(Side::Client)?, framer(Side::Server)?];

        let mut rules: Vec<_> = (0..=schema.packets().len()).map(|_| PacketRules::default()).collect();
        let number = manifest.number.unwrap_or_default();
        let applies =
            |rule: &&Rule| rule.from.is_none_or(|it| number >= it) && rule.before.is_none_or(|it| number < it);
        for rule in manifest.rules.iter().filter(applies) {
            let invalid = |message| SchemaError::Manifest {
                file: rule.file.clone(),
                message: format!("in the rule on `{}`: {message}", rule.on),
            };
            for def in packets_of(rule, schema).map_err(invalid)? {
                rules[def.index.get()].add(Effect::new(rule, def, schema, &find_cipher).map_err(invalid)?);
            }
        }
        let mut required = Interest::none(schema);
        required.extend(schema.packets().iter().map(|def| def.index).filter(|index| rules[index.get()].is_required()));
        let max_inflated = limit(manifest.framing.max_inflated);
        let layers = Layers::of(manifest, max_frame, max_inflated).map_err(invalid)?;
        let has_messages = manifest.transport.is_some_and(Transport::has_messages);
        let first_state = manifest.first_state.as_ref().map(|name| state(schema, name)).transpose();
        Ok(Arc::new(Dialect {
            needs_boundaries: framers[0].is_datagram() || (has_messages && !frames_are_messages(manifest)),
            framers,
            first_cipher: manifest.cipher.as_ref().map(|it| find_cipher(&it.name)).transpose().map_err(invalid)?,
            layer: manifest.layer.as_deref().map(load.layer).transpose().map_err(invalid)?,
            can_rekey: manifest.rules.iter().any(|rule| rule.cipher.is_some()),
            layers,
            reliable: ReliableUdp::of(manifest).map_err(invalid)?,
            max_inflated,
            pad_to: manifest.framing.pad_to.unwrap_or(1).max(1).into(),
            first_state: first_state.map_err(invalid)?.unwrap_or_default(),
            encoding: encoding(manifest.encoding.as_deref().unwrap_or("utf-8")).map_err(invalid)?,
            rules,
            required,
            protocol,
        }))
    }

    /// The protocol's packets.
    #[inline]
    pub fn schema(&self) -> &Schema {
        &self.protocol.schema
    }

    /// Encodes and decodes bodies in the text encoding that connections start with.
    pub fn first_codec(&self) -> Codec<'_> {
        Codec { schema: self.schema(), encoding: self.encoding }
    }

    /// Whether frames travel as datagrams.
    #[inline]
    pub fn is_udp(&self) -> bool {
        self.framers[0].is_datagram()
    }

    /// Whether its sockets are UDP's, as those of KCP and ENet are too.
    pub fn is_over_udp(&self) -> bool {
        self.protocol.manifest.transport.is_some_and(Transport::is_over_udp)
    }

    /// Whether a [`Layer`](crate::Layer) makes its frames. What a [`Wire`](crate::Wire) writes then comes out of
    /// [`Wire::next_transmission`](crate::Wire::next_transmission).
    #[inline]
    pub fn has_layer(&self) -> bool {
        self.layer.is_some()
    }

    /// The most bytes that a frame's payload can have.
    pub fn longest_frame(&self) -> usize {
        self.framer(Side::Server).max_payload
    }

    /// The longest body that `sender` could fit in a frame, if it compresses well. The exact limit is checked when the
    /// frame is written.
    #[inline]
    pub fn longest_body(&self, sender: Side) -> usize {
        let framer = self.framer(sender);
        framer.spare.len() + framer.max_payload.max(self.max_inflated)
    }

    #[inline(always)]
    pub(crate) fn framer(&self, sender: Side) -> &Framer {
        &self.framers[sender as usize]
    }

    #[inline(always)]
    pub(crate) fn rules(&self, packet: PacketIndex) -> &PacketRules {
        &self.rules[packet.get()]
    }

    pub(crate) fn has_gzipped_packets(&self) -> bool {
        self.rules.iter().any(|rules| rules.is_gzipped)
    }

    /// The cipher that `sender` starts a connection with.
    pub fn start_cipher(self: &Arc<Self>, sender: Side) -> Result<Option<Box<dyn Cipher>>, FrameError> {
        let key = CipherKey::Fixed(self.protocol.manifest.cipher.as_ref().and_then(|it| it.key.as_ref()));
        self.first_cipher.as_ref().map_or(Ok(None), |maker| maker.make(self, sender, key))
    }

    /// A packet's `hop` and `opaque` rules.
    pub fn relay_rules(&self, packet: PacketIndex) -> impl Iterator<Item = &Rule> {
        self.rules(packet).relayed.iter()
    }

    /// The packets that hold other frames.
    pub fn containers(&self) -> impl Iterator<Item = &PacketDef> {
        let holds_frames =
            |def: &&PacketDef| self.rules(def.index).effects.iter().any(|it| it.rule.frames_in.is_some());
        self.schema().packets().iter().filter(holds_frames)
    }

    /// Reads the certificates that this role needs, if any.
    pub fn prepare(&self, role: Side) -> std::io::Result<()> {
        self.layers.as_ref().map_or(Ok(()), |layers| layers.prepare(role))
    }

    /// The packets that change the stream, or come in parts. Every [`Interest`] given to a wire must include them.
    pub fn required(&self) -> &Interest {
        &self.required
    }
}

pub(crate) fn encoding(label: &str) -> Result<&'static Encoding, String> {
    let encoding = Encoding::for_label(label.as_bytes()).filter(|it| it.output_encoding() == *it);
    encoding.ok_or_else(|| format!("`{label}` is not a text encoding that can be both read and written"))
}

pub(crate) fn state(schema: &Schema, name: &str) -> Result<StateId, String> {
    let hint = || did_you_mean(name, schema.states().iter().map(String::as_str));
    schema.state(name).ok_or_else(|| format!("there is no state `{name}`{}", hint()))
}

#[test]
fn a_container_is_known_though_its_rule_names_a_state() {
    let manifest = "framing = { length = 'u8', id = 'u8' }\n[[rules]]\non = 'server play.Box'\nframes_in = 'content'";
    let packets = "state play\nserver packet Box = 1 { content: bytes(rest) }\nserver packet Other = 2 {}";
    let dialect = Dialect::new(Protocol::from_text(manifest, packets).unwrap(), &[]).unwrap();
    assert_eq!(dialect.containers().map(|def| &def.name).collect::<Vec<_>>(), ["Box"]);
}
