//! A protocol made ready for connections: its framing, and what each packet does to the stream.

use std::sync::Arc;

use bot_packets::schema::manifest::{FramingKind, Manifest, PartsRule, Rule, Transport, is_script};
use bot_packets::schema::{Int, did_you_mean};
use bot_packets::{Encoding, PacketDef, PacketIndex, Protocol, Schema, SchemaError, Side, StateId};

use crate::effect::{Effect, packets_of};
use crate::framing::{Framing, Layout, Prefix};
use crate::layers::Layers;
use crate::shape::Shape;
use crate::{Cipher, CipherFactory, CipherKey, CipherMaker, FrameError, Interest};

const DEFAULT_LIMIT: usize = 16 << 20;
/// Keeps every offset in a decoded packet within 32 bits.
const HIGHEST_LIMIT: usize = 1 << 30;

/// Loads the cipher script at a path.
pub type ScriptLoader = fn(&str) -> Result<Arc<dyn CipherMaker>, String>;

/// Shared by every connection that speaks one protocol.
#[derive(Debug)]
pub struct Dialect {
    pub protocol: Protocol,
    pub(crate) framing: Framing,
    /// Set if, and only if, the layout is [`Layout::Shaped`].
    pub(crate) shape: Option<Shape>,
    /// The cipher that connections start with.
    first_cipher: Option<Arc<dyn CipherMaker>>,
    is_udp: bool,
    pub(crate) layers: Option<Arc<Layers>>,
    /// Each frame is written on its own.
    pub(crate) needs_boundaries: bool,
    pub(crate) max_inflated: usize,
    pub(crate) pad_to: usize,
    pub(crate) encoding: &'static Encoding,
    /// By packet index.
    pub(crate) effects: Vec<Vec<Effect>>,
    pub(crate) gzipped: Interest,
    /// The packets that come in parts.
    pub(crate) split: Vec<(PacketIndex, PartsRule)>,
    /// The rules that only a relay acts on.
    relayed: Vec<(PacketIndex, Rule)>,
    required: Interest,
}

impl Dialect {
    /// Loads a protocol by the name users give it, with the built-in ciphers only. `bot_core::load_protocol` adds Lua.
    pub fn load(name: &str) -> Result<Arc<Dialect>, SchemaError> {
        Dialect::new(Protocol::load(name)?, crate::games::CIPHERS)
    }

    pub fn new(protocol: Protocol, ciphers: &[(&str, CipherFactory)]) -> Result<Arc<Dialect>, SchemaError> {
        Dialect::with_scripts(protocol, ciphers, |path| Err(format!("{path} needs Lua; use `bot_core::load_protocol`")))
    }

    pub fn with_scripts(
        protocol: Protocol,
        ciphers: &[(&str, CipherFactory)],
        load_script: ScriptLoader,
    ) -> Result<Arc<Dialect>, SchemaError> {
        let find_cipher = |name: &str| match ciphers.iter().find(|it| it.0 == name) {
            Some(built_in) => Ok(Arc::new(built_in.1) as Arc<dyn CipherMaker>),
            None if is_script(name) => load_script(name),
            None => Err(format!("there is no cipher `{name}`{}", did_you_mean(name, ciphers.iter().map(|it| it.0)))),
        };
        let (manifest, schema) = (&protocol.manifest, &protocol.schema);
        let invalid = |message| SchemaError::Manifest { file: protocol.name.clone(), message };
        let (layout, shape) = layout(manifest).map_err(invalid)?;
        let limit = |setting: Option<usize>| setting.unwrap_or(DEFAULT_LIMIT).min(HIGHEST_LIMIT);

        let mut effects: Vec<Vec<Effect>> = (0..=schema.packets().len()).map(|_| Vec::new()).collect();
        let (mut gzipped, mut required) = (Interest::none(schema), Interest::none(schema));
        let mut split = Vec::new();
        let mut relayed = Vec::new();
        let number = manifest.number.unwrap_or_default();
        let applies =
            |rule: &&Rule| rule.from.is_none_or(|it| number >= it) && rule.before.is_none_or(|it| number < it);
        for rule in manifest.rules.iter().filter(applies) {
            let invalid = |message| SchemaError::Manifest {
                file: rule.file.clone(),
                message: format!("in the rule on `{}`: {message}", rule.on),
            };
            for def in packets_of(rule, schema).map_err(invalid)? {
                let effect = Effect::new(rule, def, schema, &find_cipher).map_err(invalid)?;
                gzipped.extend(rule.gzip.then_some(def.index));
                split.extend(rule.parts.clone().map(|parts| (def.index, parts)));
                relayed.extend((rule.opaque || rule.hop.is_some()).then(|| (def.index, rule.clone())));
                if effect.changes_stream() {
                    required.extend([def.index]);
                    effects[def.index.get()].push(effect);
                }
            }
        }
        let layers = Layers::of(manifest, limit(manifest.framing.max_frame)).map_err(invalid)?;
        let is_udp = manifest.transport == Some(Transport::Udp);
        Ok(Arc::new(Dialect {
            framing: Framing { layout, max_frame: limit(manifest.framing.max_frame).min(layout.longest_payload()) },
            shape,
            first_cipher: manifest.cipher.as_ref().map(|it| find_cipher(&it.name)).transpose().map_err(invalid)?,
            is_udp,
            needs_boundaries: is_udp || layers.iter().flat_map(|it| &it.websocket).any(|it| it.needs_boundaries()),
            layers,
            max_inflated: limit(manifest.framing.max_inflated),
            pad_to: manifest.framing.pad_to.unwrap_or(1).max(1).into(),
            encoding: encoding(manifest.encoding.as_deref().unwrap_or("utf-8")).map_err(invalid)?,
            effects,
            gzipped,
            split,
            relayed,
            required,
            protocol,
        }))
    }

    #[inline]
    pub fn schema(&self) -> &Schema {
        &self.protocol.schema
    }

    #[inline]
    pub fn is_udp(&self) -> bool {
        self.is_udp
    }

    /// The cipher that `sender` starts a connection with.
    pub fn start_cipher(self: &Arc<Self>, sender: Side) -> Result<Option<Box<dyn Cipher>>, FrameError> {
        let key = CipherKey::Fixed(self.protocol.manifest.cipher.as_ref().and_then(|it| it.key.as_ref()));
        self.first_cipher.as_ref().map_or(Ok(None), |maker| maker.make(self, sender, key))
    }

    /// A packet's `hop` and `opaque` rules.
    pub fn relay_rules(&self, packet: PacketIndex) -> impl Iterator<Item = &Rule> {
        self.relayed.iter().filter(move |it| it.0 == packet).map(|it| &it.1)
    }

    /// The packets that hold other frames.
    pub fn containers(&self) -> impl Iterator<Item = &PacketDef> {
        let holds_frames =
            |def: &&PacketDef| self.effects[def.index.get()].iter().any(|it| it.rule.frames_in.is_some());
        self.schema().packets().iter().filter(holds_frames)
    }

    /// Reads the certificates that this role needs, if any.
    pub fn prepare(&self, role: Side) -> std::io::Result<()> {
        self.layers.as_ref().map_or(Ok(()), |layers| layers.prepare(role))
    }

    /// The packets that change the stream. Every [`Interest`] given to a wire must include them.
    pub fn required(&self) -> &Interest {
        &self.required
    }
}

pub(crate) fn int_setting(manifest: &Manifest, key: &str, name: &Option<String>) -> Result<Int, String> {
    let int = name.as_ref().and_then(|name| Int::parse(name, manifest.byte_order.unwrap_or_default()));
    int.filter(|int| int.bits <= 32)
        .ok_or(format!("`framing.{key}` must name an integer type, such as \"u16\" or \"varint\""))
}

fn layout(manifest: &Manifest) -> Result<(Layout, Option<Shape>), String> {
    let settings = &manifest.framing;
    let int = |key, name| int_setting(manifest, key, name);
    let prefix = |bytes: &Option<Vec<u8>>| {
        Prefix::new(bytes.as_deref().unwrap_or_default()).ok_or("a datagram's prefix can have at most 8 bytes")
    };
    let is_udp = manifest.transport == Some(Transport::Udp);
    let kind = settings.kind.unwrap_or(if is_udp { FramingKind::Datagram } else { FramingKind::Prefixed });
    if is_udp != (kind == FramingKind::Datagram) {
        return Err("`transport = \"udp\"` and `framing.kind = \"datagram\"` go together".into());
    }
    let hides_fields = |rule: &Rule| manifest.cipher.is_some() || rule.cipher.is_some() || rule.compress_from.is_some();
    if manifest.rules.iter().any(|rule| rule.parts.is_some()) && (!is_udp || manifest.rules.iter().any(hides_fields)) {
        return Err("`parts` needs `transport = \"udp\"`, without a cipher or compression".into());
    }
    let shape = Shape::of(manifest)?;
    let layout = match kind {
        _ if shape.is_some() => Layout::Shaped,
        FramingKind::Datagram => Layout::Datagram {
            prefixes: [prefix(&settings.client_prefix)?, prefix(&settings.server_prefix)?],
            id: int("id", &settings.id)?,
        },
        FramingKind::PackedHeader => Layout::PackedHeader { client_sequence: settings.client_sequence == Some(true) },
        FramingKind::Prefixed => {
            let (length, counts_itself) =
                (int("length", &settings.length)?, settings.length_counts_itself == Some(true));
            if counts_itself && length.order.is_none() {
                return Err("a varint length cannot count itself".into());
            }
            Layout::Prefixed { length, counts_itself, id: int("id", &settings.id)? }
        }
    };
    Ok((layout, shape))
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
