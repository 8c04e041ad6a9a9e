//! Reads a message's or a type's layout from the function with which its class writes itself.

use std::collections::{BTreeMap, BTreeSet};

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
    /// The declared type of each field, or of its items.
    types: BTreeMap<&'a str, &'a str>,
    /// The fields that the class reads back as unsigned numbers.
    unsigned: BTreeSet<&'a str>,
}

/// Some decompilers write numbers such as 255 in hexadecimal.
fn number(word: &str) -> Option<u16> {
    match word.strip_prefix("0x") {
        Some(digits) => u16::from_str_radix(digits, 16).ok(),
        None => word.parse().ok(),
    }
}

/// Whether the block that the last of these statements opens may be skipped when the class is written.
fn opens_branch(statements: &[Statement]) -> bool {
    let mut latest = statements.iter().rev().map(|statement| &statement.words[..]);
    match latest.next() {
        Some(["while", ..] | [_, "+", "+"]) => false,
        // Some decompilers put all that follows a check of a field's range in an `else`.
        Some(["else"]) => !matches!(latest.find(|words| !words.is_empty()), Some(["throw", ..])),
        _ => true,
    }
}

impl<'a> Source<'a> {
    /// `None` for any other class of the client.
    pub fn of(text: &'a str) -> Option<Source<'a>> {
        if !text.contains("protocolId") && !text.contains("serializeAs_") {
            return None;
        }
        let statements = statements::split(text);
        let mut types = BTreeMap::new();
        let mut unsigned = BTreeSet::new();
        for statement in &statements {
            // An attribute such as `[Transient]` may come first.
            let words = &statement.words[statement.words.iter().take_while(|&&word| word == INDEXED).count()..];
            match *words {
                ["public", "var", field, ":", "Vector", "<", name, ..] | ["public", "var", field, ":", name, ..] => {
                    types.insert(field, name);
                }
                ["this", field, "=", _, read] if read.starts_with("readUnsigned") => {
                    unsigned.insert(field);
                }
                _ => {}
            }
        }
        let mut source = Source { name: "", is_message: false, statements, types, unsigned };
        source.name = source.following(&["class"])?.first()?;
        source.is_message = source.following(&["function", "getMessageId"]).is_some();
        let is_type = source.following(&["function", "getTypeId"]).is_some();
        // A file that is cut short has neither function, and must still be named as unreadable.
        (source.is_message || is_type || source.id().is_some()).then_some(source)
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
        number(self.following(&["const", "protocolId"])?.last()?)
    }

    /// Writing is the same for signed and unsigned numbers, so the declaration or the reading has to tell.
    fn scalar(&self, method: &str, field: &str, is_item: bool) -> Option<&'static str> {
        let is_declared_unsigned = self.types.get(field) == Some(&"uint");
        let is_read_unsigned = self.unsigned.contains(field);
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
        // For each open block, whether it or one around it is a branch.
        let mut blocks = Vec::new();
        for (place, statement) in self.statements.iter().enumerate().skip(start + 1) {
            let is_conditional = blocks.last() == Some(&true);
            if writer.follow(&statement.words, is_conditional).is_none() {
                return Err(Unreadable::Statement(statement.words.join(" ")));
            }
            match statement.end {
                '{' => blocks.push(is_conditional || opens_branch(&self.statements[..=place])),
                '}' if blocks.pop().is_none() => return writer.finish(),
                _ => {}
            }
        }
        Err(Unreadable::NoSerializer)
    }
}

/// What the statements so far say of the next field.
#[derive(Default)]
struct Pending {
    flags: Vec<String>,
    /// The type of the list's length, once that is written.
    length: Option<&'static str>,
    /// The number at which the last loop ends.
    bound: Option<u16>,
    is_tagged: bool,
    is_optional: bool,
}

/// Follows the statements of a `serializeAs_` function.
struct Serializer<'s, 'a> {
    source: &'s Source<'a>,
    /// The name of its parameter.
    output: &'a str,
    class: Class,
    pending: Pending,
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
            // A decompiler that takes this field for the language's own `arguments` leaves out its `this`.
            [output, method, "arguments", rest] => {
                self.follow(&[output, method, "this", "arguments", rest], is_conditional)?;
            }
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
            ["while", _, "<", bound] | [_, "<", bound] => self.pending.bound = number(bound),
            _ => {}
        }
        Some(())
    }

    fn nested(&mut self, field: &str, method: &str, is_item: bool) -> Option<()> {
        let name = match method {
            "serialize" => self.source.types.get(field)?,
            _ => method.strip_prefix("serializeAs_")?,
        };
        self.class.uses.push(name.into());
        self.add(field, if self.pending.is_tagged { format!("poly(u16) {name}") } else { name.into() }, is_item)
    }

    fn add(&mut self, field: &str, mut layout: String, is_item: bool) -> Option<()> {
        let pending = std::mem::take(&mut self.pending);
        if is_item {
            let count = pending.length.map(String::from).or(pending.bound.map(|bound| bound.to_string()))?;
            layout = format!("[{layout}; {count}]");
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
