//! Arithmetic on counts, forwards to read a count and backwards to write its prefix.

use super::types::{Int, Path};

/// Names a [`Formula`] of one schema.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct FormulaId(pub(super) u32);

/// One of the four operations, on whole numbers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    /// `+`
    Add,
    /// `-`
    Subtract,
    /// `*`
    Multiply,
    /// `/`, which drops the remainder.
    Divide,
}

impl Operator {
    pub(super) fn mark(self) -> &'static str {
        ["+", "-", "*", "/"][self as usize]
    }

    fn apply(self, left: i64, right: i64) -> Option<i64> {
        match self {
            Operator::Add => left.checked_add(right),
            Operator::Subtract => left.checked_sub(right),
            Operator::Multiply => left.checked_mul(right),
            Operator::Divide => left.checked_div(right),
        }
    }
}

/// How a count is worked out. It has at most one prefix.
#[derive(Debug)]
pub enum Formula {
    /// A constant.
    Number(i64),
    /// An earlier field.
    Field(Path),
    /// An integer that stands before the value.
    Prefix(Int),
    /// With its left and right sides.
    Operation(Operator, Box<[Formula; 2]>),
}

impl Formula {
    /// Its numbers, fields and prefix, from left to right.
    pub(super) fn terms(&self) -> Vec<&Formula> {
        match self {
            Formula::Operation(_, sides) => sides.iter().flat_map(Formula::terms).collect(),
            term => vec![term],
        }
    }

    /// The type of its prefix, if it has one.
    pub fn prefix(&self) -> Option<Int> {
        match self {
            Formula::Prefix(int) => Some(*int),
            Formula::Operation(_, sides) => sides.iter().find_map(Formula::prefix),
            _ => None,
        }
    }

    /// The count that follows from a prefix. `None` if a step overflows or divides by zero.
    pub fn count(&self, prefix: i64, field: &impl Fn(Path) -> i64) -> Option<i64> {
        match self {
            Formula::Number(number) => Some(*number),
            Formula::Field(path) => Some(field(*path)),
            Formula::Prefix(_) => Some(prefix),
            Formula::Operation(operator, sides) => {
                operator.apply(sides[0].count(prefix, field)?, sides[1].count(prefix, field)?)
            }
        }
    }

    /// A prefix that gives this count, if there is one.
    pub fn prefix_for(&self, count: i64, field: &impl Fn(Path) -> i64) -> Option<i64> {
        self.undo(count, field).filter(|&prefix| self.count(prefix, field) == Some(count))
    }

    fn undo(&self, result: i64, field: &impl Fn(Path) -> i64) -> Option<i64> {
        let Formula::Operation(operator, sides) = self else { return Some(result) };
        let is_left = sides[0].prefix().is_some();
        let known = sides[usize::from(is_left)].count(0, field)?;
        let unknown = match operator {
            Operator::Add => result.checked_sub(known),
            Operator::Multiply => result.checked_div(known),
            Operator::Subtract if is_left => result.checked_add(known),
            Operator::Divide if is_left => result.checked_mul(known),
            Operator::Subtract | Operator::Divide => operator.apply(known, result),
        };
        sides[usize::from(!is_left)].undo(unknown?, field)
    }
}
