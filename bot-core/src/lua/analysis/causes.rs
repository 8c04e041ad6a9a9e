//! Finds the causes that a script raises, so that a threshold on any other can be refused.

use super::code::{Code, Span, Text};

/// The causes that the token at `at` raises, by `session:fail(cause, …)` or `error { cause = … }`.
pub(super) fn raised_at(code: &Code, at: usize) -> Vec<Text> {
    if code.name(at) == Some("fail") && !code.names_a_function(at) {
        return argument_of_fail(code, at).map_or_else(Vec::new, |cause| code.texts(cause));
    }
    let equals_sign = if code.name(at) == Some("cause") {
        at + 1
    } else if code.literal(at) == Some("cause") && code.symbol(at + 1) == "]" {
        at + 2
    } else {
        return Vec::new();
    };
    if code.symbol(equals_sign) != "=" {
        return Vec::new();
    }
    let value = code.expression_list(equals_sign + 1).into_iter().next();
    value.map_or_else(Vec::new, |cause| code.texts(cause))
}

fn argument_of_fail(code: &Code, at: usize) -> Option<Span> {
    let arguments = code.call(at)?;
    // In `session.fail(session, cause)` the session is written out.
    let starts_with_owner = || code.variable(arguments.first()?).filter(|&name| code.name_before(at - 1) == Some(name));
    match code.symbol_before(at) {
        "." if starts_with_owner().is_some() => arguments.get(1).cloned(),
        "." | ":" => arguments.first().cloned(),
        _ => None,
    }
}

#[test]
fn causes_are_read_from_the_code_and_not_from_comments_or_strings() {
    let causes = |source: &str| crate::Script::new("session.lua", source).unwrap().causes();
    let known = |names: &[&str]| crate::verdict::Names {
        known: names.iter().map(ToString::to_string).collect(),
        prefixes: [].into(),
    };
    let raising = "if e.cause == 'x' then s:fail('full', 'no room') else error { cause = \"odd\", message = m } end";
    assert_eq!(causes(raising), known(&["full", "odd"]));
    assert_eq!(causes("s.fail(s, n > 1 and 'a' or 'b') error { ['cause'] = 'c' }"), known(&["a", "b", "c"]));
    assert_eq!(causes("-- s:fail('old')\nprint('cause = x') function M.fail(why) end"), known(&[]));
    assert_eq!(causes("s:fail('code_' .. n, '')").prefixes, ["code_".into()].into());
    assert_eq!(causes("s:fail(packet.reason, '')").prefixes, [String::new()].into());
}
