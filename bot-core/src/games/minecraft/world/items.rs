//! Item stacks, in the four layouts they have had, and villagers' offers.

use bot_packets::Value;
use bot_packets::bind::RecordView;
use bot_packets::games::minecraft::tables::Tables;
use serde_json::Value as Json;

use super::set_raw;
use crate::games::minecraft::packets::items::{Stack, Trade};
use crate::games::minecraft::text::{self, parse, plain, untag};
use crate::world::Item;

/// A vanilla client takes no more lines. Each is cut, so that a window of items stays small.
const MAX_LORE_LINES: usize = 256;
const LONGEST_LORE_LINE: usize = 1024;
const FULL_STACK: i64 = 64;

/// `None` for an empty slot, or a value that is no stack.
pub(super) fn read(stack: Stack, slot: i64, tables: &Tables) -> Option<Item> {
    let number = stack.item_id()?;
    let count = stack.count().filter(|&count| count > 0)?;
    let kind = match tables.item(number, stack.damage().unwrap_or(0)) {
        Some(item) => item.name.clone(),
        None => format!("item_{number}"),
    };
    // Before 1.20.5, a custom name and the lore are in the stack's NBT.
    let display = untag(stack.nbt().get("value").get("display"));
    let name = match component(stack, "custom_name").or_else(|| component(stack, "item_name")) {
        Some(name) => text::of_field(name),
        None => legacy_text(&display["Name"]),
    };
    let lore = lore(stack, &display);
    let mut raw = vec![("type", kind.clone().into()), ("itemId", number.into()), ("lore", lore.into())];
    if let Some(damage) = stack.damage() {
        raw.push(("itemDamage", damage.into()));
    }
    if !stack.as_value().is_whole() {
        raw.push(("unreadable", true.into()));
    }
    Some(Item { id: slot, name: if name.is_empty() { kind } else { name }, count, price: None, raw })
}

fn component<'a>(stack: Stack<'a>, kind: &str) -> Option<Value<'a>> {
    let found = stack.components()?.find(|component| component.kind() == Some(kind))?;
    Some(found.data())
}

fn legacy_text(line: &Json) -> String {
    plain(&parse(line.as_str().unwrap_or_default()))
}

fn lore(stack: Stack, display: &Json) -> Vec<String> {
    let cut = |line: String| line[..line.floor_char_boundary(LONGEST_LORE_LINE)].to_owned();
    if let Some(lines) = component(stack, "lore") {
        return lines.children().take(MAX_LORE_LINES).map(text::of_field).map(cut).collect();
    }
    let lines = display["Lore"]["value"].as_array().or(display["Lore"].as_array());
    lines.into_iter().flatten().take(MAX_LORE_LINES).map(legacy_text).map(cut).collect()
}

/// What a trade gives, with how many of its first ingredient it costs.
pub(super) fn offer(trade: Trade, index: i64, tables: &Tables) -> Option<Item> {
    // An offer that could not be read to its end has no known price.
    if !trade.as_value().is_whole() {
        return None;
    }
    let mut goods = read(trade.goods(), index, tables)?;
    let payment = read(trade.payment(), index, tables)?;
    let extra = trade.extra_payment().and_then(|stack| read(stack, index, tables));
    // Before 1.14.4 a client is not told of the demand, and shows the price without it.
    let surge = trade.demand().map_or(0.0, |demand| (payment.count * demand) as f64 * trade.price_multiplier());
    let price = payment.count + (surge as i64).clamp(0, FULL_STACK) + trade.special_price();
    goods.price = Some(price.clamp(1, FULL_STACK));
    set_raw(&mut goods.raw, "currency", payment.name);
    set_raw(&mut goods.raw, "extra", extra.map(|item| format!("{} {}", item.count, item.name)));
    set_raw(&mut goods.raw, "tradeDisabled", trade.is_disabled());
    Some(goods)
}
