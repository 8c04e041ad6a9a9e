//! A server with a chest, a crafting table and a furnace, which checks what each click says of itself.
//!
//! Like the game's own, it says nothing about a click that it agrees with.

use serde_json::{Value as Json, json};

use super::strip::{FLOOR, Strip};

/// An item's name and count.
pub type Slot = Option<(&'static str, i64)>;

const V1_12: i32 = 335;
const V1_14: i32 = 477;
const V1_17: i32 = 755;
const TICK: f64 = 0.05;
/// Each with its z. Scripts get the places as `chest` and `furnace`.
const BLOCKS: [(&str, i32); 3] = [("chest", 0), ("crafting_table", 4), ("furnace", 2)];
/// What is made, how many, and the first letters of the ingredients in a grid of three.
const RECIPES: [(&str, i64, &str); 5] = [
    ("birch_planks", 4, "b........"),
    ("stick", 4, "b..b....."),
    ("wooden_pickaxe", 1, "bbb.s..s."),
    ("furnace", 1, "cccc.cccc"),
    ("torch", 4, "c..s....."),
];

pub struct Workshop {
    strip: Strip,
    /// The bot's own window.
    pub own: Vec<Slot>,
    pub chest: Vec<Slot>,
    pub furnace: Vec<Slot>,
    table: Vec<Slot>,
    pub dropped: i64,
    /// A slot of the open window whose clicks are cancelled.
    pub locked: Option<usize>,
    pub clicks: usize,
    pub ticks_an_item: i64,
    pub open: Option<&'static str>,
    cursor: Slot,
    /// What the bot believes of the open window.
    known: Vec<Slot>,
    burning: i64,
    cooked: i64,
}

fn count(slot: Slot) -> i64 {
    slot.map_or(0, |(_, count)| count)
}

fn some(name: &'static str, count: i64) -> Slot {
    (count > 0).then_some((name, count))
}

pub fn list(slots: &[Slot]) -> String {
    let mut totals = std::collections::BTreeMap::<&str, i64>::new();
    for (name, count) in slots.iter().flatten() {
        *totals.entry(name).or_default() += count;
    }
    totals.iter().map(|(name, count)| format!("{count} {name}")).collect::<Vec<_>>().join(", ")
}

impl Workshop {
    /// `carried` fills the slots from 9 on. The script's `try` prints a call's result or its failure.
    pub fn new(version: &str, carried: &[(&'static str, i64)], script: &str) -> Workshop {
        let body = format!(
            "local chest, furnace = {{8, {FLOOR}, 0}}, {{9, {FLOOR}, 2}}
            local function try(verb, ...)
              local ok, it = pcall(bot[verb], bot, ...)
              print(ok and (type(it) == 'table' and it.name or it or 'done') or it.cause .. ': ' .. it.message:gsub('^.-:%d+: ', ''))
            end
            {script} print('end')"
        );
        let mut own = vec![None; if version == "1.8.9" { 45 } else { 46 }];
        for (slot, &stack) in own[9..].iter_mut().zip(carried) {
            *slot = Some(stack);
        }
        let mut workshop = Workshop {
            strip: Strip::new(version, &body),
            own,
            chest: vec![None; 27],
            furnace: vec![None; 3],
            table: vec![None; 10],
            dropped: 0,
            locked: None,
            clicks: 0,
            ticks_an_item: 200,
            open: None,
            cursor: None,
            known: Vec::new(),
            burning: 0,
            cooked: 0,
        };
        for (name, z) in BLOCKS {
            workshop.set_block(name, z, false);
        }
        workshop
    }

    /// Plays until the script has ended, and gives what it has printed.
    pub fn play(&mut self) -> Vec<String> {
        self.send_window();
        let mut printed = Vec::new();
        for _ in 0..4000 {
            for packet in self.strip.scene.wait(TICK).sent() {
                self.receive(packet["name"].as_str().unwrap(), &packet["fields"]);
            }
            if printed.pop_if(|line| line == "end").is_some() {
                assert_eq!((self.open, self.cursor), (None, None), "{printed:?}");
                return printed;
            }
            self.burn();
            self.send_changes();
            printed.extend(self.strip.scene.printed());
        }
        panic!("the script has not ended: {printed:?} {}", self.strip.scene.failure());
    }

    fn set_block(&mut self, name: &str, z: i32, is_lit: bool) {
        let blocks = self.strip.tables.blocks();
        let wanted = blocks.named(name).unwrap().with("lit", &is_lit.to_string());
        let state = (0..40_000).find(|&id| blocks.of_wire(id) == wanted.state()).unwrap();
        let location = json!({"x": if name == "furnace" { 9 } else { 8 }, "y": FLOOR, "z": z});
        self.strip.send("block_change", json!({"location": location, "type": state}));
    }

    fn block_slots(&mut self) -> &mut [Slot] {
        match self.open {
            Some("chest") => &mut self.chest,
            Some("furnace") => &mut self.furnace,
            Some(_) => &mut self.table,
            None => &mut [],
        }
    }

    fn window(&mut self) -> Vec<Slot> {
        if self.open.is_none() {
            self.own.clone()
        } else {
            [self.block_slots().to_vec(), self.own[9..45].to_vec()].concat()
        }
    }

    fn store(&mut self, slots: &[Slot]) {
        if self.open.is_none() {
            return self.own.copy_from_slice(slots);
        }
        let (block, carried) = slots.split_at(slots.len() - 36);
        self.block_slots().copy_from_slice(block);
        self.own[9..45].copy_from_slice(carried);
    }

    fn window_id(&self) -> i64 {
        self.open.is_some().into()
    }

    fn wire(&self, slot: Slot) -> Json {
        let Some((name, count)) = slot else { return json!({"blockId": -1}) };
        let item = self.strip.tables.item_named(name).unwrap().unwrap();
        json!({"blockId": item.number, "itemId": item.number, "itemDamage": item.damage, "itemCount": count})
    }

    #[track_caller]
    fn check(&self, claim: &Json, slot: Slot) {
        let read = |stack: &Json| {
            let count = stack["itemCount"].as_i64().filter(|&count| count > 0)?;
            Some((stack["itemId"].as_i64().or(stack["blockId"].as_i64()), count))
        };
        assert_eq!(read(claim), read(&self.wire(slot)), "the bot claims {claim} for {slot:?}");
    }

    fn send_window(&mut self) {
        self.known = self.window();
        let items: Vec<Json> = self.known.iter().map(|&slot| self.wire(slot)).collect();
        let cursor = self.wire(self.cursor);
        self.strip.send("window_items", json!({"windowId": self.window_id(), "items": items, "carriedItem": cursor}));
        if self.strip.number < V1_17 {
            self.strip.send("set_slot", json!({"windowId": -1, "slot": -1, "item": cursor}));
        }
    }

    fn send_changes(&mut self) {
        for (index, slot) in self.window().into_iter().enumerate() {
            if std::mem::replace(&mut self.known[index], slot) != slot {
                let fields = json!({"windowId": self.window_id(), "slot": index, "item": self.wire(slot)});
                self.strip.send("set_slot", fields);
            }
        }
    }

    fn receive(&mut self, name: &str, fields: &Json) {
        match name {
            "client_command" => _ = self.strip.send("statistics", json!({})),
            "block_place" => self.open_block(fields["location"]["z"].as_i64().unwrap()),
            "window_click" => self.click(fields),
            "close_window" => {
                assert_eq!((list(&self.table[1..]), self.cursor), (String::new(), None), "this would be dropped");
                self.open = None;
                self.known = self.window();
            }
            _ => {}
        }
    }

    fn open_block(&mut self, z: i64) {
        let (name, _) = BLOCKS.into_iter().find(|block| i64::from(block.1) == z).unwrap();
        self.open = Some(name);
        let (menu, title) = match name {
            _ if self.strip.number < V1_14 => (json!(format!("minecraft:{name}")), json!("\"\"")),
            "chest" => (json!(2), json!({"type": "string", "value": ""})),
            "furnace" => (json!(14), json!({"type": "string", "value": ""})),
            _ => (json!(12), json!({"type": "string", "value": ""})),
        };
        let window = json!({"windowId": 1, "inventoryType": menu, "windowTitle": title, "slotCount": 27});
        self.strip.send("open_window", window);
        self.send_window();
    }

    fn grid_width(&self) -> usize {
        match self.open {
            None => 2,
            Some("crafting_table") => 3,
            Some(_) => 0,
        }
    }

    fn result_of(&self, slots: &[Slot]) -> Slot {
        let width = self.grid_width();
        let letter = |cell: usize| match slots[1 + cell / 3 * width + cell % 3] {
            Some((name, _)) if cell / 3 < width && cell % 3 < width => &name[..1],
            _ => ".",
        };
        let pattern: String = (0..9).map(letter).collect();
        RECIPES.iter().find(|recipe| recipe.2 == pattern).map(|recipe| (recipe.0, recipe.1))
    }

    fn click(&mut self, click: &Json) {
        assert_eq!(click["windowId"], self.window_id());
        self.clicks += 1;
        let is_old = self.strip.number < V1_17;
        let slot = usize::try_from(click["slot"].as_i64().unwrap()).ok();
        let is_accepted = click["mode"] != 5 && (self.locked.is_none() || slot != self.locked);
        if is_old {
            let answer = json!({"windowId": click["windowId"], "action": click["action"], "accepted": is_accepted});
            self.strip.send("transaction", answer);
        }
        if !is_accepted {
            return self.send_window();
        }

        let before = self.window();
        let mut slots = before.clone();
        let button = click["mouseButton"].as_u64().unwrap() as usize;
        match (click["mode"].as_i64().unwrap(), slot) {
            (0, None) => {
                let thrown = if button == 1 { 1 } else { count(self.cursor) };
                self.dropped += thrown;
                self.cursor = self.cursor.and_then(|(name, count)| some(name, count - thrown));
            }
            (0, Some(slot)) => self.plain_click(&mut slots[slot], button == 1),
            (1, Some(0)) => self.craft_all(&mut slots),
            (2, Some(slot)) => slots.swap(slot, 36 + button),
            _ => panic!("no verb should need {click}"),
        }
        // After a cancelled click, those that were already on their way are wrong through no fault of the bot's.
        if click["mode"] != 1 && self.locked.is_none() {
            self.check_claims(click, &before, &slots);
        }
        self.known.clone_from(&slots);
        if self.grid_width() > 0 {
            slots[0] = self.result_of(&slots);
        }
        self.store(&slots);
        if self.locked.is_some() || (click["mode"] == 1 && !is_old) {
            self.send_window();
        } else if self.strip.number < V1_12 {
            // The client is meant to know the recipes.
            self.known = slots;
        }
        self.send_changes();
    }

    fn check_claims(&self, click: &Json, before: &[Slot], after: &[Slot]) {
        let Some(changes) = click["changedSlots"].as_array() else {
            let slot = click["slot"].as_u64().filter(|_| click["mode"] == 0);
            return self.check(&click["item"], slot.and_then(|slot| before[slot as usize]));
        };
        self.check(&click["cursorItem"], self.cursor);
        assert_eq!(changes.len(), before.iter().zip(after).filter(|(before, after)| before != after).count());
        for change in changes {
            self.check(&change["item"], after[change["location"].as_u64().unwrap() as usize]);
        }
    }

    fn plain_click(&mut self, slot: &mut Slot, right: bool) {
        match (*slot, self.cursor) {
            (Some((name, there)), None) if right => {
                *slot = some(name, there / 2);
                self.cursor = some(name, there - there / 2);
            }
            (there, Some((name, held))) if there.is_none_or(|there| there.0 == name) => {
                let limit = self.strip.tables.item_named(name).unwrap().unwrap().stack_size;
                let put = (i64::from(limit) - count(there)).min(if right { 1 } else { held });
                *slot = some(name, count(there) + put);
                self.cursor = some(name, held - put);
            }
            _ => std::mem::swap(slot, &mut self.cursor),
        }
    }

    fn craft_all(&self, slots: &mut [Slot]) {
        let first_carried = if self.open.is_some() { 10 } else { 9 };
        while let Some((name, made)) = self.result_of(slots) {
            for cell in &mut slots[1..=self.grid_width().pow(2)] {
                *cell = cell.and_then(|(name, count)| some(name, count - 1));
            }
            let has_room = |slot: &&mut Slot| slot.is_none_or(|it| it.0 == name && it.1 + made <= 64);
            let slot = slots[first_carried..first_carried + 36].iter_mut().rfind(has_room).unwrap();
            *slot = some(name, count(*slot) + made);
        }
        slots[0] = None;
    }

    fn burn(&mut self) {
        let product = match self.furnace[0] {
            Some(("cobblestone", _)) => Some("stone"),
            Some(("birch_log", _)) => Some("charcoal"),
            _ => None,
        };
        let was_lit = self.burning > 0;
        self.burning = (self.burning - 1).max(0);
        if let (0, Some(_), Some((fuel, count))) = (self.burning, product, self.furnace[1]) {
            self.burning = if fuel == "coal" { 1600 } else { 300 };
            self.furnace[1] = some(fuel, count - 1);
        }
        self.cooked = if self.burning > 0 && product.is_some() { self.cooked + 1 } else { 0 };
        if self.cooked > 0 && self.open == Some("furnace") {
            self.strip.send("craft_progress_bar", json!({"windowId": 1, "property": 2, "value": self.cooked}));
        }
        if self.cooked == self.ticks_an_item {
            self.cooked = 0;
            self.furnace[0] = self.furnace[0].and_then(|(name, count)| some(name, count - 1));
            self.furnace[2] = some(product.unwrap(), count(self.furnace[2]) + 1);
        }
        if was_lit != (self.burning > 0) {
            self.set_block("furnace", 2, !was_lit);
        }
    }
}
