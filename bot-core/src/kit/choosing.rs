//! What a verb's arguments mean among the things that there are.

use crate::Count;
use crate::world::{Item, is_named};

/// The index of that very name, or else of the first that holds it.
pub(crate) fn index_of_name<'a>(mut names: impl Iterator<Item = &'a String> + Clone, wanted: &str) -> Option<usize> {
    let exact = names.clone().position(|name| name.eq_ignore_ascii_case(wanted));
    exact.or_else(|| names.position(|name| is_named(name, wanted)))
}

/// Cuts the stacks down to `count` items in all, if they have more. None that it gives is empty.
pub(crate) fn cut_down(mut stacks: Vec<Item>, count: Option<Count>) -> Vec<Item> {
    stacks.retain(|stack| stack.count > 0);
    let Some(Count(mut left)) = count else { return stacks };
    stacks.retain_mut(|stack| {
        stack.count = stack.count.min(left);
        left -= stack.count;
        stack.count > 0
    });
    stacks
}

#[test]
fn the_first_stacks_are_taken_whole_and_the_last_in_part() {
    let counts = |count: Option<i64>| -> Vec<i64> {
        let stacks = [3, 0, -2, 5, 1].map(|count| Item { count, ..Item::default() });
        cut_down(stacks.into(), count.map(Count)).iter().map(|stack| stack.count).collect()
    };
    assert_eq!(counts(None), [3, 5, 1]);
    assert_eq!(counts(Some(99)), [3, 5, 1]);
    assert_eq!(counts(Some(4)), [3, 1]);
}
