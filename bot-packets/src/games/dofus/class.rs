//! Reads a message's or a type's layout from the function with which its class writes itself.

use super::statements::{self, INDEXED, Statement};

/// Why a class has no definition.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Unreadable {
    /// The decompiler has lost its number.
    #[error("it has no `protocolId`")]
    NoId,
    /// The decompiler has lost the function that writes it, or the end of that function.
    #[error("it has no whole `serializeAs_` function")]
    NoSerializer,
    /// It writes something in a way that the game's generated classes do not.
    #[error("this statement is not understood: {0}")]
    Statement(String),
    /// Its parent or a field's type has no definition.
    #[error("it needs {0}, which is missing or unreadable")]
    Needs(String),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Member {
    /// The booleans of one byte, from bit 0.
    Flags(Vec<String>),
    /// `layout` is in the syntax of `.wire` files.
    Field { name: String, layout: String },
}

#[derive(Debug)]
pub(super) struct Class {
    pub id: u16,
    pub parent: Option<String>,
    pub members: Vec<Member>,
    /// The types of its fields.
    pub uses: Vec<String>,
}

/// A file that declares a message or a type.
pub(super) struct Source<'a> {
    pub name: &'a str,
    pub is_message: bool,
    statements: Vec<Statement<'a>>,
}

impl<'a> Source<'a> {
    /// `None` for any other class of the client.
    pub fn of(text: &'a str) -> Option<Source<'a>> {
        if !text.contains("protocolId") && !text.contains("serializeAs_") {
            return None;
        }
        let mut source = Source { name: "", is_message: false, statements: statements::split(text) };
        source.name = source.following(&["class"])?.first()?;
        source.is_message = source.following(&["function", "getMessageId"]).is_some();
        (source.is_message || source.following(&["function", "getTypeId"]).is_some()).then_some(source)
    }

    /// The rest of the first statement that has these words, and that statement's place.
    fn find(&self, wanted: &[&str]) -> Option<(usize, &[&'a str])> {
        self.statements.iter().enumerate().find_map(|(place, statement)| {
            let start = statement.words.windows(wanted.len()).position(|words| words == wanted)?;
            Some((place, &statement.words[start + wanted.len()..]))
        })
    }

    fn following(&self, wanted: &[&str]) -> Option<&[&'a str]> {
        Some(self.find(wanted)?.1)
    }

    pub fn id(&self) -> Option<u16> {
        self.following(&["const", "protocolId"])?.last()?.parse().ok()
    }

    /// The declared type of a field, or of its items.
    fn type_of(&self, field: &str) -> Option<&'a str> {
        match *self.following(&["public", "var", field, ":"])? {
            ["Vector", "<", item, ..] | [item, ..] => Some(item),
            [] => None,
        }
    }

    /// Writing is the same for signed and unsigned numbers, so the declaration or the reading has to tell.
    fn scalar(&self, method: &str, field: &str, is_item: bool) -> Option<&'static str> {
        let is_declared_unsigned = self.type_of(field) == Some("uint");
        let reading = |statement: &Statement| match statement.words[..] {
            ["this", name, "=", _, read] => name == field && read.starts_with("readUnsigned"),
            _ => false,
        };
        let is_read_unsigned = self.statements.iter().any(reading);
        Some(match method {
            "writeBoolean" => "bool",
            "writeUTF" => "utf",
            "writeFloat" => "f32",
            "writeDouble" => "f64",
            // Keys and tickets are lists of bytes.
            "writeByte" if is_read_unsigned || is_item => "u8",
            "writeByte" => "i8",
            "writeShort" if is_read_unsigned => "u16",
            "writeShort" => "i16",
            "writeInt" => "i32",
            "writeUnsignedInt" => "u32",
            "writeVarShort" if is_declared_unsigned => "uvarshort",
            "writeVarShort" => "varshort",
            "writeVarInt" if is_declared_unsigned => "uvarint",
            "writeVarInt" => "varint",
            "writeVarLong" => "varlong",
            _ => return None,
        })
    }

    pub fn read(&self) -> Result<Class, Unreadable> {
        let id = self.id().ok_or(Unreadable::NoId)?;
        let parent = self.following(&["class", self.name, "extends"]).and_then(<[_]>::first);
        let parent = parent.filter(|parent| !["NetworkMessage", "Object"].contains(parent));
        let function = format!("serializeAs_{}", self.name);
        let Some((start, &[output, ..])) = self.find(&["function", &function]) else {
            return Err(Unreadable::NoSerializer);
        };
        let class = Class { id, parent: parent.map(|&parent| parent.into()), members: Vec::new(), uses: Vec::new() };
        let mut writer = Serializer { source: self, output, class, pending: Pending::default() };
        // For each open block, whether it depends on a condition.
        let mut blocks = Vec::new();
        for statement in &self.statements[start + 1..] {
            if writer.follow(&statement.words, blocks.contains(&true)).is_none() {
                return Err(Unreadable::Statement(statement.words.join(" ")));
            }
            match statement.end {
                '{' => blocks.push(!matches!(statement.words[..], ["while", ..] | [_, "+", "+"])),
                '}' if blocks.pop().is_none() => return writer.finish(),
                _ => {}
            }
        }
        Err(Unreadable::NoSerializer)
    }
}

/// What the statements so far say of the next field.
#[derive(Default)]
struct Pending<'a> {
    flags: Vec<String>,
    /// The type of the list's length, once that is written.
    length: Option<&'static str>,
    /// The number at which the last loop ends.
    bound: Option<&'a str>,
    is_tagged: bool,
    is_optional: bool,
}

/// Follows the statements of a `serializeAs_` function.
struct Serializer<'s, 'a> {
    source: &'s Source<'a>,
    /// The name of its parameter.
    output: &'a str,
    class: Class,
    pending: Pending<'a>,
}

impl<'a> Serializer<'_, 'a> {
    /// `None` if the statement writes something that is not understood.
    fn follow(&mut self, words: &[&'a str], is_conditional: bool) -> Option<()> {
        if !words.contains(&self.output) {
            return self.prepare(words);
        }
        if is_conditional && !self.pending.is_optional {
            return None;
        }
        match *words {
            ["super", _, _] => (self.class.parent.is_some() && self.class.members.is_empty()).then_some(())?,
            ["this", field, method, _] => self.nested(field, method, false)?,
            ["this", field, INDEXED, method, _] => self.nested(field, method, true)?,
            [_, "writeByte", "0" | "1"] if self.pending.is_optional => {}
            [_, "writeByte", _] if !self.pending.flags.is_empty() => {
                self.class.members.push(Member::Flags(std::mem::take(&mut self.pending.flags)));
            }
            [_, "writeShort", "this", _, .., "getTypeId"] => self.pending.is_tagged = true,
            [_, "writeShort", "this", _, "length"] => self.pending.length = Some("u16"),
            [_, "writeVarInt", "this", _, "length"] => self.pending.length = Some("varint"),
            [_, method, "this", field] => self.add(field, self.source.scalar(method, field, false)?.into(), false)?,
            [_, method, "this", field, INDEXED] => {
                self.add(field, self.source.scalar(method, field, true)?.into(), true)?;
            }
            _ => return None,
        }
        Some(())
    }

    /// A statement that writes nothing.
    fn prepare(&mut self, words: &[&'a str]) -> Option<()> {
        match *words {
            [.., "setFlag", _, bit, "this", field] => {
                (bit.parse() == Ok(self.pending.flags.len())).then_some(())?;
                self.pending.flags.push(field.into());
            }
            ["if", "this", _, "=", "=", "null"] => self.pending.is_optional = true,
            ["while", _, "<", bound] | [_, "<", bound] if bound.parse::<u16>().is_ok() => {
                self.pending.bound = Some(bound);
            }
            _ => {}
        }
        Some(())
    }

    fn nested(&mut self, field: &str, method: &str, is_item: bool) -> Option<()> {
        let name = match method {
            "serialize" => self.source.type_of(field)?,
            _ => method.strip_prefix("serializeAs_")?,
        };
        self.class.uses.push(name.into());
        self.add(field, if self.pending.is_tagged { format!("poly(u16) {name}") } else { name.into() }, is_item)
    }

    fn add(&mut self, field: &str, mut layout: String, is_item: bool) -> Option<()> {
        let pending = std::mem::take(&mut self.pending);
        if is_item {
            layout = format!("[{layout}; {}]", pending.length.or(pending.bound)?);
        } else if pending.length.is_some() {
            return None;
        }
        if pending.is_optional {
            layout.push('?');
        }
        self.class.members.push(Member::Field { name: field.into(), layout });
        Some(())
    }

    fn finish(self) -> Result<Class, Unreadable> {
        let Pending { flags, length, is_tagged, .. } = self.pending;
        let is_whole = flags.is_empty() && length.is_none() && !is_tagged;
        if is_whole { Ok(self.class) } else { Err(Unreadable::NoSerializer) }
    }
}
