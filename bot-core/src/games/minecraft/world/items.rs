//! Item stacks, in the four layouts they have had, and villagers' offers.

use bot_packets::Value;
use bot_packets::games::minecraft::tables::Tables;
use serde_json::Value as Json;

use super::super::text::{component, parse, plain, untag};
use super::{integer, set_raw};
use crate::world::Item;

/// A vanilla client takes no more lines. Each is cut, so that a window of items stays small.
const MAX_LORE_LINES: usize = 256;
const LONGEST_LORE_LINE: usize = 1024;

/// `None` for an empty slot, or a value that is no stack.
pub(super) fn read(stack: Value, slot: i64, tables: &Tables) -> Option<Item> {
    let number = stack.get("itemId").as_i64().or(stack.get("blockId").as_i64())?;
    let count = stack.get("itemCount").as_i64().filter(|&count| count > 0)?;
    let kind = tables.name("items", number).map_or_else(|| format!("item_{number}"), |it| it.0.into());

    let display = untag(stack.get("nbtData").get("value").get("display"));
    let text_of = |line: &Json| plain(&parse(line.as_str().unwrap_or_default()));
    let part = |name| {
        stack.get("components").children().find(|it| it.get("type").as_str() == Some(name)).map(|it| it.get("data"))
    };
    let name =
        part("custom_name").or(part("item_name")).map_or_else(|| text_of(&display["Name"]), |it| plain(&component(it)));
    let mut lore: Vec<String> = match part("lore") {
        Some(lines) => lines.children().take(MAX_LORE_LINES).map(|line| plain(&component(line))).collect(),
        None => display["Lore"]["value"]
            .as_array()
            .or(display["Lore"].as_array())
            .into_iter()
            .flatten()
            .take(MAX_LORE_LINES)
            .map(text_of)
            .collect(),
    };
    lore.iter_mut().for_each(|line| *line = line[..line.floor_char_boundary(LONGEST_LORE_LINE)].into());

    let mut raw = vec![("type", kind.clone().into()), ("itemId", number.into()), ("lore", lore.into())];
    raw.extend(stack.get("itemDamage").as_i64().map(|damage| ("itemDamage", damage.into())));
    Some(Item { id: slot, name: if name.is_empty() { kind } else { name }, count, price: None, raw })
}

/// What an entry of `trade_list` gives, with how many of its first ingredient it costs.
pub(super) fn offer(trade: Value, index: i64, tables: &Tables) -> Option<Item> {
    let [goods, first, second] =
        ["outputItem", "inputItem1", "inputItem2"].map(|name| read(trade.get(name), index, tables));
    let (mut goods, first) = (goods?, first?);
    let surge =
        (first.count * integer(trade, "demand")) as f64 * trade.get("priceMultiplier").as_f64().unwrap_or_default();
    goods.price = Some((first.count + surge.clamp(0.0, 64.0) as i64 + integer(trade, "specialPrice")).clamp(1, 64));
    set_raw(&mut goods.raw, "currency", first.name);
    set_raw(&mut goods.raw, "extra", second.map(|it| format!("{} {}", it.count, it.name)));
    set_raw(&mut goods.raw, "tradeDisabled", trade.get("tradeDisabled").is_true());
    Some(goods)
}
