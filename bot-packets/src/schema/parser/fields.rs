//! Parses the entries of a struct or packet: fields, literal text, and notes on the values that it has.

use super::super::lexer::Token;
use super::super::syntax::{Expr, FieldExpr, Name, Note, Says};
use super::{MAX_TYPE_NESTING, Parsed, Parser};

impl<'a> Parser<'a> {
    pub(super) fn field(&mut self) -> Parsed<FieldExpr<'a>> {
        let nameless = Name { text: "", place: self.lexer.place };
        let entry = |ty, note| FieldExpr { name: nameless, secret: false, ty, default: None, note };
        if self.eat("..")? {
            return Ok(entry(self.expr()?, None));
        }
        let is_quoted = matches!(self.lexer.token, Token::Quoted(_));
        let mut name = self.name()?;
        if is_quoted && matches!(self.lexer.token, Token::Mark("," | "}")) {
            return Ok(entry(Expr::Literal(name), None));
        }
        let mut says = match name.text {
            _ if matches!(self.lexer.token, Token::Mark(_)) => None,
            "secret" => Some(Says::Secret),
            "has" => Some(Says::Present),
            _ => None,
        };
        if says.is_some() {
            name = self.name()?;
        }
        if !matches!(says, Some(Says::Present)) && self.eat(":")? {
            let ty = self.expr()?;
            let default = self.after("=", Self::key)?;
            let note = self.after("==", Self::constant)?.map(|says| Note { path: vec![name], says });
            return Ok(FieldExpr { name, secret: says.is_some(), ty, default, note });
        }
        let mut path = vec![name];
        while path.len() < MAX_TYPE_NESTING && self.eat(".")? {
            path.push(self.name()?);
        }
        if says.is_none() {
            says = self.after("==", Self::constant)?;
        }
        match says {
            Some(says) => Ok(entry(Expr::NoField, Some(Note { path, says }))),
            None => self.unexpected(if path.len() == 1 { "`:`" } else { "`==`" }),
        }
    }

    fn constant(&mut self) -> Parsed<Says<'a>> {
        Ok(match self.lexer.token {
            Token::Number(_) => Says::Int(self.number()?),
            Token::Word("true" | "false") => Says::Bool(self.name()?.text == "true"),
            Token::Word(_) | Token::Quoted(_) => Says::Text(self.name_or_text()?),
            _ => return self.unexpected("a number, a label or quoted text"),
        })
    }
}
