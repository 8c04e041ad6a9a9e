//! Interned names, so that the codec compares and stores numbers.

use rustc_hash::FxHashMap;

/// A field name, enum label or switch key of one schema.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Sym(pub u32);

/// NBT tag names, in the order of their ids.
pub const NBT_TAGS: [&str; 13] = [
    "end",
    "byte",
    "short",
    "int",
    "long",
    "float",
    "double",
    "byteArray",
    "string",
    "list",
    "compound",
    "intArray",
    "longArray",
];
const RESERVED: [&str; 12] =
    ["", "_type", "_tail", "_rest", "type", "name", "value", "x", "y", "z", "_unknown", "_envelope_unknown"];

impl Sym {
    /// No name: a list item or a merged field.
    pub const NONE: Sym = Sym(0);
    /// The concrete struct of a `poly` value.
    pub const CONCRETE: Sym = Sym(1);
    /// Bytes after a packet's last field.
    pub const TAIL: Sym = Sym(2);
    /// Set bits that no flag names.
    pub const REST: Sym = Sym(3);
    /// The key of an NBT value's tag name.
    pub const TYPE: Sym = Sym(4);
    /// The key of the name of NBT's root.
    pub const NAME: Sym = Sym(5);
    /// The key of an NBT value's content.
    pub const VALUE: Sym = Sym(6);
    /// The keys of a vector.
    pub const XYZ: [Sym; 3] = [Sym(7), Sym(8), Sym(9)];
    /// The fields that a protobuf message does not declare, and those of the envelope that it is merged into.
    pub const UNKNOWN: Sym = Sym(10);
    /// As [`Sym::UNKNOWN`], for the envelope.
    pub const ENVELOPE_UNKNOWN: Sym = Sym(11);

    /// The name of the NBT tag with this id.
    pub fn nbt_tag(id: u8) -> Sym {
        Sym(RESERVED.len() as u32 + u32::from(id))
    }

    /// Its position in [`Schema::symbols`](super::Schema::symbols).
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Debug)]
pub struct Symbols {
    pub names: Vec<Box<str>>,
    by_name: FxHashMap<Box<str>, Sym>,
}

impl Default for Symbols {
    fn default() -> Self {
        let mut symbols = Symbols { names: Vec::new(), by_name: FxHashMap::default() };
        for name in RESERVED.iter().chain(&NBT_TAGS) {
            symbols.intern(name);
        }
        symbols
    }
}

impl Symbols {
    pub fn intern(&mut self, name: &str) -> Sym {
        self.find(name).unwrap_or_else(|| {
            let sym = Sym(self.names.len() as u32);
            self.names.push(name.into());
            self.by_name.insert(name.into(), sym);
            sym
        })
    }

    pub fn find(&self, name: &str) -> Option<Sym> {
        self.by_name.get(name).copied()
    }
}
