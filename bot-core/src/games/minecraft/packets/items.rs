//! The inventory, windows and villagers' offers.

use bot_packets::bind::List;
use bot_packets::{Arg, Value};

use crate::games::minecraft::release::*;

pub const MAIN_HAND: u8 = 0;

bot_packets::packets! {
    /// A slot's contents. An empty one has no count, or a count of zero.
    record Stack {
        item_id: Option<i64> = "itemId" | "blockId",
        count: Option<i64> = "itemCount",
        damage: Option<i64> = "itemDamage" [before(V1_13)],
        nbt: Value = "nbtData" [before(V1_20_5)],
        components: Option<List<Component>> [since(V1_20_5)],
    }
    record Component {
        kind: Option<&str> = "type" [labels("custom_name", "item_name", "lore", "max_stack_size")],
        data: Value,
    }

    server WindowOpened = "open_window" {
        window: i64 = "windowId",
        /// A name before 1.14, and then a number.
        menu: Value = "inventoryType",
        size: Option<i64> = "slotCount" [before(V1_14)],
        title: Value = "windowTitle",
    }
    server HorseWindowOpened = "open_horse_window" [since(V1_14)] { window: i64 = "windowId" }
    server WindowClosed = "close_window" { window: i64 = "windowId" }
    server WindowItems = "window_items" {
        window: i64 = "windowId",
        state_id: Option<i64> = "stateId" [since(V1_17_1)],
        stacks: List<Stack> = "items",
        cursor: Option<Stack> = "carriedItem" [since(V1_17_1)],
    }
    server WindowSlot = "set_slot" {
        window: i64 = "windowId",
        state_id: Option<i64> = "stateId" [since(V1_17_1)],
        slot: i64,
        stack: Stack = "item",
    }
    server CursorItem = "set_cursor_item" [since(V1_21_2)] { stack: Stack = "contents" }
    server WindowProperty = "craft_progress_bar" { property: i64, value: i64 }
    server Statistics = "statistics" {}
    server InventorySlot = "set_player_inventory" [since(V1_21_2)] { index: i64 = "slotId", stack: Stack = "contents" }
    server HeldSlot = "held_item_slot" { slot: i64 }
    server Transaction = "transaction" [before(V1_17)] { window: i64 = "windowId", action: i64, accepted: bool }

    server TradeList = "trade_list" [since(V1_14)] { window: i64 = "windowId", trades: List<Trade> }
    record Trade {
        goods: Stack = "outputItem",
        payment: Stack = "inputItem1",
        extra_payment: Option<Stack> = "inputItem2",
        is_disabled: bool = "tradeDisabled",
        special_price: i64 = "specialPrice",
        price_multiplier: f64 = "priceMultiplier",
        demand: Option<i64> [since(V1_14_4)],
    }

    client WindowClick<'a> = "window_click" [zero("cursorItem")] {
        window: i64 = "windowId",
        state_id: i64 = "stateId" [since(V1_17_1)],
        slot: i64,
        button: i64 = "mouseButton",
        mode: u8,
        action: i16 [before(V1_17)],
        clicked: ClaimedStack<'a> = "item" [before(V1_17)],
        changed: Vec<ChangedSlot<'a>> = "changedSlots" [since(V1_17)],
        cursor: Option<ClaimedStack<'a>> = "cursorItem" [since(V1_17)],
    }
    part ChangedSlot<'a> [zero("item")] { slot: i64 = "location", stack: Option<ClaimedStack<'a>> = "item" }
    /// What a client says that a slot holds. From 1.21.5 it gives hashes of the components.
    part ClaimedStack<'a> {
        present: bool [since(V1_13_2), before(V1_20_5)],
        item_id: i64 = "itemId" | "blockId",
        count: i64 = "itemCount",
        damage: i64 = "itemDamage" [before(V1_13)],
        nbt: Arg<'a> = "nbtData" [before(V1_20_5)],
        component_count: usize = "addedComponentCount" [since(V1_20_5), before(V1_21_5)],
        removed_count: usize = "removedComponentCount" [since(V1_20_5), before(V1_21_5)],
        components: Arg<'a> [since(V1_20_5)],
        removed: Arg<'a> = "removeComponents" [since(V1_20_5)],
    }
    client ConfirmTransaction = "transaction" [before(V1_17)] { window: i64 = "windowId", action: i64, accepted: bool }
    client LeaveWindow = "close_window" { window: i64 = "windowId" }
    watched ScriptLeftWindow = "close_window" {}
    client SelectTrade = "select_trade" [since(V1_14)] { index: i64 = "slot" }
    client Hold = "held_item_slot" { slot: i64 = "slotId" }
    watched ScriptHeld = "held_item_slot" { slot: i64 = "slotId" }

    /// The sequence numbers a client's guesses about blocks, and the bot makes none.
    client UseHeld = "use_item" [since(V1_9), zero("sequence")] { hand: u8, rotation: Rotation [since(V1_21)] }
    part Rotation { yaw: f64 = "x", pitch: f64 = "y" }
    /// 1.8 uses an item by placing it nowhere. No later release is sent this.
    client PlaceBlock<'a> = "block_place" [
        before(V1_9),
        zero("cursorX", "cursorY", "cursorZ", "hand", "insideBlock", "worldBorderHit", "sequence"),
    ] {
        location: BlockLocation,
        direction: i8,
        held: ClaimedStack<'a> = "heldItem" [before(V1_9)],
    }
    part BlockLocation { x: i32, y: i32, z: i32 }
}
