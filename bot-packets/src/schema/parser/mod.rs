//! Parses a `.wire` file. `docs/schema.md` describes the language.

mod counts;
mod fields;

use super::error::Problem;
use super::lexer::{Lexer, Token};
use super::model::Side;
use super::protobuf::Label;
use super::syntax::{Declaration, Expr, Extension, Item, Key, Name, PathExpr, Sender, TaggedExpr};
use super::types::{ByteOrder, Format, Presence};

pub const MAX_TYPE_NESTING: usize = 64;

type Parsed<T> = Result<T, Problem>;

pub fn parse(text: &str, file: u32) -> Parsed<Vec<Item<'_>>> {
    let mut parser = Parser { lexer: Lexer::new(text, file)?, depth: 0 };
    let mut items = Vec::new();
    while parser.lexer.token != Token::End {
        items.push(parser.item()?);
    }
    Ok(items)
}

struct Parser<'a> {
    lexer: Lexer<'a>,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn unexpected<T>(&self, wanted: &str) -> Parsed<T> {
        self.lexer.place.problem(format!("expected {wanted}, found {}", self.lexer.token))
    }

    fn eat(&mut self, text: &str) -> Parsed<bool> {
        let found = matches!(self.lexer.token, Token::Word(it) | Token::Mark(it) if it == text);
        if found {
            self.lexer.advance()?;
        }
        Ok(found)
    }

    fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text)? { Ok(()) } else { self.unexpected(&format!("`{text}`")) }
    }

    fn name(&mut self) -> Parsed<Name<'a>> {
        if self.lexer.token == Token::Quoted("") { self.unexpected("a name") } else { self.name_or_text() }
    }

    fn name_or_text(&mut self) -> Parsed<Name<'a>> {
        let (Token::Word(text) | Token::Quoted(text)) = self.lexer.token else { return self.unexpected("a name") };
        let name = Name { text, place: self.lexer.place };
        self.lexer.advance()?;
        Ok(name)
    }

    fn number(&mut self) -> Parsed<i64> {
        let Token::Number(number) = self.lexer.token else { return self.unexpected("a number") };
        self.lexer.advance()?;
        Ok(number)
    }

    fn number_as<T: TryFrom<i64>>(&mut self, wanted: &str) -> Parsed<T> {
        let place = self.lexer.place;
        let number = self.number()?;
        T::try_from(number).or_else(|_| place.problem(format!("expected {wanted}, found `{number}`")))
    }

    fn after<T>(&mut self, mark: &str, part: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<Option<T>> {
        if self.eat(mark)? { part(self).map(Some) } else { Ok(None) }
    }

    fn parenthesized<T>(&mut self, part: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.expect("(")?;
        let inner = part(self)?;
        self.expect(")")?;
        Ok(inner)
    }

    fn braced<T>(&mut self, entry: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        self.listed("{", "}", entry)
    }

    fn item_names(&mut self) -> Parsed<Vec<Name<'a>>> {
        self.listed("[", "]", Self::name)
    }

    fn listed<T>(&mut self, open: &str, close: &str, mut entry: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        self.expect(open)?;
        let mut entries = Vec::new();
        while !self.eat(close)? {
            entries.push(entry(self)?);
            if !self.eat(",")? && self.lexer.token != Token::Mark(close) {
                return self.unexpected(&format!("`,` or `{close}`"));
            }
        }
        Ok(entries)
    }

    /// `{ a, b = 5, c }`: a name without a number follows the one before it.
    fn numbered(&mut self) -> Parsed<Vec<(Name<'a>, i64)>> {
        let mut last = -1i64;
        self.braced(|parser| {
            let name = parser.name()?;
            last = parser.after("=", Self::number)?.unwrap_or(last.wrapping_add(1));
            Ok((name, last))
        })
    }

    fn item(&mut self) -> Parsed<Item<'a>> {
        let doc = self.lexer.doc;
        if self.eat("state")? {
            return Ok(Item::State(self.name()?));
        } else if self.eat("type")? {
            let name = self.name()?;
            self.expect("=")?;
            return Ok(Item::Alias(name, self.expr()?));
        } else if self.eat("struct")? {
            return Ok(Item::Struct(self.declaration(doc)?));
        } else if self.eat("extend")? {
            if self.eat("struct")? {
                return Ok(Item::ExtendStruct(self.extension()?));
            }
            let sender = self.sender()?;
            self.expect("packet")?;
            return Ok(Item::ExtendPacket(sender, self.extension()?));
        } else if self.eat("remove")? {
            if self.eat("type")? {
                return Ok(Item::RemoveType(self.name()?));
            }
            let sender = self.sender()?;
            self.expect("packet")?;
            return Ok(Item::RemovePacket(sender, self.name()?));
        }
        let sender = self.sender()?;
        if self.eat("packet")? {
            Ok(Item::Packet(sender, self.declaration(doc)?))
        } else if self.eat("ids")? {
            Ok(Item::Ids(sender, self.numbered()?))
        } else if self.eat("shift")? {
            self.expect("from")?;
            let first = self.name()?;
            self.expect("by")?;
            Ok(Item::Shift(sender, first, self.number()?))
        } else if sender.is_some() {
            self.unexpected("`packet`, `ids` or `shift`")
        } else {
            self.unexpected("`server`, `client`, `packet`, `ids`, `struct`, `type`, `state`, `extend` or `remove`")
        }
    }

    fn sender(&mut self) -> Parsed<Sender> {
        Ok(if self.eat("server")? { Some(Side::Server) } else { self.eat("client")?.then_some(Side::Client) })
    }

    fn declaration(&mut self, doc: &'a str) -> Parsed<Declaration<'a>> {
        Ok(Declaration {
            name: self.name()?,
            doc,
            id: self.after("=", Self::number)?,
            parent: self.after(":", Self::name)?,
            fields: self.braced(Self::field)?,
        })
    }

    fn extension(&mut self) -> Parsed<Extension<'a>> {
        let name = self.name()?;
        let is_after = self.eat("after")?;
        let anchor = if is_after || self.eat("before")? { Some((self.name()?, is_after)) } else { None };
        Ok(Extension { name, anchor, fields: self.braced(Self::field)? })
    }

    /// Up to the colon. Also says whether it is secret.
    fn field_name(&mut self) -> Parsed<(Name<'a>, bool)> {
        let mut name = self.name()?;
        let secret = name.text == "secret" && self.lexer.token != Token::Mark(":");
        if secret {
            name = self.name()?;
        }
        self.expect(":")?;
        Ok((name, secret))
    }

    fn tagged(&mut self) -> Parsed<TaggedExpr<'a>> {
        let place = self.lexer.place;
        let number = self.number()?;
        if self.eat("..")? {
            let name = Name { text: "", place };
            return Ok(TaggedExpr {
                number,
                label: Label::Required,
                oneof: None,
                name,
                secret: false,
                ty: self.name()?,
            });
        }
        let (name, secret) = self.field_name()?;
        if let oneof @ Some(_) = self.after("oneof", |parser| parser.parenthesized(Self::name))? {
            return Ok(TaggedExpr { number, label: Label::Optional, oneof, name, secret, ty: self.name()? });
        }
        let word = Label::WORDS.iter().find(|it| self.lexer.token == Token::Word(it.0));
        if word.is_some() {
            self.lexer.advance()?;
        }
        Ok(TaggedExpr {
            number,
            label: word.map_or(Label::Implicit, |it| it.1),
            oneof: None,
            name,
            secret,
            ty: self.name()?,
        })
    }

    fn expr(&mut self) -> Parsed<Expr<'a>> {
        let outer_depth = self.depth;
        self.deepen()?;
        let mut expr = self.primary()?;
        while self.eat("?")? {
            self.deepen()?;
            expr = Expr::Optional(Presence::Flagged, Box::new(expr));
        }
        self.depth = outer_depth;
        Ok(expr)
    }

    fn deepen(&mut self) -> Parsed<()> {
        self.depth += 1;
        if self.depth > MAX_TYPE_NESTING {
            return self.lexer.place.problem(format!("types nest more than {MAX_TYPE_NESTING} deep"));
        }
        Ok(())
    }

    fn primary(&mut self) -> Parsed<Expr<'a>> {
        match self.lexer.token {
            Token::Mark("{") => return Ok(Expr::Record(self.braced(Self::field)?)),
            Token::Mark("[") => {
                self.lexer.advance()?;
                let item = self.expr()?;
                self.expect(";")?;
                let count = self.count()?;
                self.expect("]")?;
                return Ok(Expr::List(Box::new((item, count))));
            }
            Token::Quoted(_) => return Ok(Expr::Named(self.name()?)),
            Token::Word(_) => {}
            _ => return self.unexpected("a type"),
        }
        let word = self.name()?;
        // These words are keywords only before a bracket, so a protocol may have types of their names.
        let opens = |mark| self.lexer.token == Token::Mark(mark);
        Ok(match word.text {
            "json" if opens("[") => Expr::Items(Format::Json, self.item_names()?),
            "msgpack" if opens("[") => Expr::Items(Format::Msgpack, self.item_names()?),
            "zigzag" if opens("(") => Expr::ZigZag(self.parenthesized(Self::name)?),
            "sized" if opens("(") => Expr::Sized(Box::new((self.parenthesized(Self::count)?, self.expr()?))),
            "bitstream" if opens("(") => Expr::BitStream(self.parenthesized(Self::bit_order)?, Box::new(self.expr()?)),
            "text" => self.parenthesized(|parser| {
                let count = parser.count()?;
                Ok(match parser.after(",", Self::name)? {
                    Some(encoding) => Expr::EncodedText(count, encoding),
                    None => Expr::Text(count),
                })
            })?,
            "bytes" => Expr::Bytes(self.parenthesized(Self::count)?),
            "unless" => Expr::Optional(Presence::Inverted, Box::new(self.expr()?)),
            "trailing" => Expr::Optional(Presence::Trailing, Box::new(self.expr()?)),
            "enum" | "closed_enum" => {
                Expr::Enum { int: self.name()?, labels: self.numbered()?, closed: word.text == "closed_enum" }
            }
            "flags" => Expr::Flags(self.name()?, self.numbered()?),
            "bits" => Expr::Bits(self.name()?, self.braced(Self::bit_run)?),
            "switch" => Expr::Switch(self.path()?, self.braced(Self::arm)?),
            "protobuf" => Expr::Protobuf(self.braced(Self::tagged)?),
            "poly" => Expr::Poly { tag: self.parenthesized(Self::name)?, base: self.name()? },
            "holder" | "holder_set" => self.parenthesized(|parser| {
                let reference = parser.name()?;
                parser.expect(",")?;
                Ok(Expr::Holder { reference, many: word.text == "holder_set", inline: Box::new(parser.field()?) })
            })?,
            _ => Expr::Named(word),
        })
    }

    fn bit_order(&mut self) -> Parsed<ByteOrder> {
        if self.eat("msb")? {
            Ok(ByteOrder::Big)
        } else if self.eat("lsb")? {
            Ok(ByteOrder::Little)
        } else {
            self.unexpected("`msb` or `lsb`")
        }
    }

    fn bit_run(&mut self) -> Parsed<(Name<'a>, Name<'a>)> {
        let name = self.name()?;
        self.expect(":")?;
        Ok((name, self.name()?))
    }

    fn path(&mut self) -> Parsed<PathExpr<'a>> {
        let first = self.name()?;
        Ok(match self.after(".", Self::name)? {
            Some(name) => PathExpr { owner: Some(first), name },
            None => PathExpr { owner: None, name: first },
        })
    }

    fn arm(&mut self) -> Parsed<(Vec<Key<'a>>, Expr<'a>)> {
        let mut keys = vec![self.key()?];
        while self.eat("|")? {
            keys.push(self.key()?);
        }
        self.expect("=>")?;
        Ok((keys, self.expr()?))
    }

    fn key(&mut self) -> Parsed<Key<'a>> {
        for (word, key) in [("_", Key::Otherwise), ("false", Key::Range(0, 0)), ("true", Key::Range(1, 1))] {
            if self.eat(word)? {
                return Ok(key);
            }
        }
        let Token::Number(low) = self.lexer.token else { return Ok(Key::Label(self.name_or_text()?)) };
        self.lexer.advance()?;
        Ok(match (self.eat("..")?, self.lexer.token) {
            (false, _) => Key::Range(low, low),
            (true, Token::Number(_)) => Key::Range(low, self.number()?),
            (true, _) => Key::Range(low, i64::MAX),
        })
    }
}
