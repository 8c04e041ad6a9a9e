//! Parses counts, and the arithmetic in them.

use super::super::formula::Operator;
use super::super::lexer::Token;
use super::super::syntax::{CountExpr, FormulaExpr};
use super::{Parsed, Parser};

impl<'a> Parser<'a> {
    pub(super) fn count(&mut self) -> Parsed<CountExpr<'a>> {
        let place = self.lexer.place;
        if self.eat("rest")? {
            return Ok(CountExpr::Rest);
        } else if self.eat("chained")? {
            return Ok(CountExpr::Chained(place));
        } else if self.eat("until")? {
            return Ok(CountExpr::Until(self.number_as("a byte from 0 to 255")?));
        }
        let outer_depth = self.depth;
        let formula = self.sum()?;
        self.depth = outer_depth;
        Ok(match formula {
            FormulaExpr::Number(count @ 0..=0xffff) => CountExpr::Fixed(count as usize),
            FormulaExpr::Number(other) => {
                return place.problem(format!("expected a count from 0 to 65535, found `{other}`"));
            }
            FormulaExpr::Field(path) => CountExpr::Field(path),
            FormulaExpr::Prefix(int) => CountExpr::Prefix(int),
            operation => CountExpr::Computed(Box::new(operation)),
        })
    }

    fn sum(&mut self) -> Parsed<FormulaExpr<'a>> {
        self.chain([Operator::Add, Operator::Subtract], Self::product)
    }

    fn product(&mut self) -> Parsed<FormulaExpr<'a>> {
        self.chain([Operator::Multiply, Operator::Divide], Self::term)
    }

    fn chain(
        &mut self,
        operators: [Operator; 2],
        side: fn(&mut Self) -> Parsed<FormulaExpr<'a>>,
    ) -> Parsed<FormulaExpr<'a>> {
        let mut formula = side(self)?;
        loop {
            let operator = match operators.into_iter().find(|it| self.lexer.token == Token::Mark(it.mark())) {
                Some(operator) => self.lexer.advance().map(|_| operator)?,
                // In `u16-2` the lexer has taken the minus for the number's own.
                None if operators[0] == Operator::Add && matches!(self.lexer.token, Token::Number(..0)) => {
                    Operator::Add
                }
                None => return Ok(formula),
            };
            self.deepen()?;
            formula = FormulaExpr::Operation(operator, Box::new([formula, side(self)?]));
        }
    }

    fn term(&mut self) -> Parsed<FormulaExpr<'a>> {
        match self.lexer.token {
            Token::Number(_) => self.number().map(FormulaExpr::Number),
            Token::Mark("(") => self.deepen().and_then(|()| self.parenthesized(Self::sum)),
            Token::Mark("$") => self.expect("$").and_then(|()| self.path()).map(FormulaExpr::Field),
            _ => self.name().map(FormulaExpr::Prefix),
        }
    }
}
