//! Tells from a function's bytecode which fields of its first argument it reads, if that is all it does with it.
//!
//! The format is that of Lua 5.4, which is built into sockbot. Whatever is not understood counts as another use.

use std::ops::RangeInclusive;

use bot_packets::Reader;

const SIGNATURE: &[u8] = b"\x1bLua\x54\0";
/// The header, and the count of the function's upvalues.
const HEADER_LENGTH: usize = 32;

const MOVE: u8 = 0;
const GET_TABLE: u8 = 12;
const GET_INDEX: u8 = 13;
const GET_FIELD: u8 = 14;
const SET_IN_UPVALUE: u8 = 15;
const SET_TABLE: u8 = 16;
const SET_INDEX: u8 = 17;
const SET_FIELD: u8 = 18;
const GET_METHOD: u8 = 20;
const ARITHMETIC_WITH_CONSTANT: RangeInclusive<u8> = 21..=33;
const ARITHMETIC: RangeInclusive<u8> = 34..=45;
const ARITHMETIC_BY_METAMETHOD: u8 = 46;
const UNARY: RangeInclusive<u8> = 49..=52;
const JUMP: u8 = 56;
const COMPARISON: RangeInclusive<u8> = 57..=59;
const TEST_AND_SET: u8 = 67;
const RETURN_NOTHING: u8 = 71;
const CLOSURE: u8 = 79;
const EXTRA_OPERAND: u8 = 82;

/// An operation and its operands, which Lua's sources call A, B, C and k.
struct Instruction {
    operation: u8,
    a: u8,
    b: u8,
    c: u8,
    is_c_constant: bool,
}

impl Instruction {
    fn new(word: u32) -> Instruction {
        Instruction {
            operation: word as u8 & 0x7f,
            a: (word >> 7) as u8,
            is_c_constant: word >> 15 & 1 != 0,
            b: (word >> 16) as u8,
            c: (word >> 24) as u8,
        }
    }

    /// The first argument stays in register 0. An operation on several registers starts at A.
    fn touches_argument(&self) -> bool {
        let operation = self.operation;
        let is_arithmetic = ARITHMETIC.contains(&operation);
        let a_is_register = ![SET_IN_UPVALUE, JUMP, RETURN_NOTHING, EXTRA_OPERAND].contains(&operation);
        let b_is_register = is_arithmetic
            || [MOVE, GET_TABLE, GET_INDEX, GET_FIELD, SET_TABLE, GET_METHOD].contains(&operation)
            || [ARITHMETIC_BY_METAMETHOD, TEST_AND_SET].contains(&operation)
            || [ARITHMETIC_WITH_CONSTANT, UNARY, COMPARISON].iter().any(|range| range.contains(&operation));
        let c_is_either = [SET_IN_UPVALUE, SET_TABLE, SET_INDEX, SET_FIELD, GET_METHOD].contains(&operation);
        let c_is_register = is_arithmetic || operation == GET_TABLE || (c_is_either && !self.is_c_constant);
        // An inner function may have captured it.
        operation == CLOSURE
            || (a_is_register && self.a == 0)
            || (b_is_register && self.b == 0)
            || (c_is_register && self.c == 0)
    }
}

/// Seven bits a byte, the highest first. The last byte has its top bit set.
fn read_size(reader: &mut Reader) -> Option<usize> {
    let mut size = 0;
    loop {
        let [byte] = reader.array().ok()?;
        size = size << 7 | usize::from(byte & 0x7f);
        if byte >= 0x80 {
            return Some(size);
        }
    }
}

/// Gives the bytes of a string or a number, and none for nil and booleans.
fn read_constant<'a>(reader: &mut Reader<'a>) -> Option<&'a [u8]> {
    const NUMBER: u8 = 3;
    const STRING: u8 = 4;
    let [tag] = reader.array().ok()?;
    let length = match tag & 0x0f {
        NUMBER => 8,
        STRING => read_size(reader)?.checked_sub(1)?,
        _ => 0,
    };
    reader.take(length).ok()
}

/// `bytecode` is a function's, without its debug information.
///
/// `None` if the function may keep its argument, change it, pass it on, or compute the name of a field.
pub(in crate::lua) fn fields_read(bytecode: &[u8]) -> Option<Vec<&str>> {
    let mut reader = Reader::new(bytecode);
    reader.take(HEADER_LENGTH).ok().filter(|header| header.starts_with(SIGNATURE))?;
    let _source_and_lines = (read_size(&mut reader)?, read_size(&mut reader)?, read_size(&mut reader)?);
    let [parameters, takes_more, _registers] = reader.array().ok()?;
    if takes_more != 0 {
        return None;
    } else if parameters == 0 {
        return Some(Vec::new());
    }
    let length = read_size(&mut reader)?;
    let (words, _) = reader.take(4 * length).ok()?.as_chunks();
    let constants: Vec<&[u8]> =
        (0..read_size(&mut reader)?).map(|_| read_constant(&mut reader)).collect::<Option<_>>()?;

    let mut fields = Vec::new();
    for instruction in words.iter().map(|&word| Instruction::new(u32::from_ne_bytes(word))) {
        if instruction.operation == GET_FIELD && instruction.b == 0 && instruction.a != 0 {
            fields.push(str::from_utf8(constants.get(usize::from(instruction.c))?).ok()?);
        } else if instruction.touches_argument() {
            return None;
        }
    }
    fields.sort_unstable();
    fields.dedup();
    Some(fields)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fields_of(function: &str) -> Option<String> {
        let lua = mlua::Lua::new();
        let function: mlua::Function = lua.load(format!("local up, list return {function}")).eval().unwrap();
        fields_read(&function.dump(true)).map(|fields| fields.join(" "))
    }

    #[test]
    fn a_function_that_only_reads_fields_has_them_listed() {
        for (function, fields) in [
            ("function() local kept = {} return kept end", ""),
            ("function(p) end", ""),
            ("function(p) up = up + p.id + p.dX * 0.5 + p.id end", "dX id"),
            ("function(p, name) if p.at.x > 300000 and name ~= 'a' then print(p['b c'], true) end end", "at b c"),
            ("function(p) for _, it in ipairs(p.items) do last = { it, n = #p.text } end return end", "items text"),
            ("function(p) for i = 1, p.count do list[i] = p.text:upper() .. -p.y end return p.z end", "count text y z"),
        ] {
            assert_eq!(fields_of(function).as_deref(), Some(fields), "{function}");
        }
    }

    #[test]
    fn any_other_use_of_the_argument_is_seen() {
        let statements = [
            "up = p",
            "last = p",
            "list.a = p",
            "list[1] = p",
            "list[up] = p",
            "list[p] = 1",
            "up = list[p]",
            "up = { p }",
            "up = { a = p }",
            "local other = p",
            "local other = p or 1",
            "local other <close> = p",
            "print(p)",
            "p()",
            "p:method()",
            "p = p.next",
            "p = nil",
            "p.a = 1",
            "p[1] = 1",
            "up = p[1]",
            "up = p[up]",
            "up = p.a_name_that_is_too_long_for_lua_to_keep_among_its_short_strings",
            "up = #p",
            "up = not p",
            "up = p + 1",
            "up = 1 << p",
            "up = up // p",
            "up = p .. ''",
            "up = up == p",
            "up = up < p",
            "if p then up = 1 end",
            "for _ in pairs(p) do end",
            "up = function() return p end",
            "return p",
            "return 1, p",
        ];
        for statement in statements {
            assert_eq!(fields_of(&format!("function(p) up = p.id {statement} end")), None, "{statement}");
        }
        assert_eq!(fields_of("function(...) up = ... end"), None);
        assert_eq!(fields_of("print"), None);
    }

    #[test]
    fn a_field_named_after_hundreds_of_constants_is_not_missed() {
        let sums: String = (0..300).map(|number| format!("up = up + {number}.5 ")).collect();
        assert_eq!(fields_of(&format!("function(p) {sums} up = p.late end")), None);
    }
}
