//! What the built-in tables say, in every release.

use bot_packets::Protocol;
use bot_packets::games::minecraft::tables::{Block, Fluid, Kind, Tables};
use bot_packets::schema::builtins;

pub(super) fn tables(version: &str) -> Tables {
    Tables::of(&Protocol::load(&format!("minecraft@{version}")).unwrap()).unwrap()
}

/// The tables of each release that has any of its own, with its name.
fn all_tables() -> Vec<(String, Tables)> {
    let mut texts = Vec::new();
    let mut all = Vec::new();
    for release in builtins().iter().filter(|it| it.game == "minecraft") {
        if let Some(text) = release.companion("tables.txt") {
            texts.push(text);
            all.push((release.name(), Tables::of_layers(&texts).unwrap()));
        }
    }
    assert!(all.len() > 30);
    all
}

fn check_digging(tables: &Tables, version: &str) {
    let block = |name| tables.blocks().named(name).unwrap();
    let item = |name| tables.item_named(name).unwrap();
    let hardness = ["stone", "oak_log", "obsidian", "bedrock", "water", "air"].map(|name| block(name).hardness());
    assert_eq!(hardness, [Some(1.5), Some(2.0), Some(50.0), None, None, None], "{version}");
    for (name, tool, speed, harvests) in [
        ("stone", "wooden_pickaxe", 2.0, true),
        ("stone", "diamond_axe", 1.0, false),
        ("iron_ore", "golden_pickaxe", 12.0, false),
        ("iron_ore", "stone_pickaxe", 4.0, true),
        ("obsidian", "iron_pickaxe", 6.0, false),
        ("oak_slab", "iron_axe", 6.0, true),
        ("dirt", "stick", 1.0, true),
        ("cobweb", "shears", 15.0, true),
    ] {
        let found = (block(name).dig_speed(item(tool)), block(name).is_harvested_by(item(tool)));
        assert_eq!(found, (speed, harvests), "{version}: {name} with {tool}");
    }
    assert_eq!([block("stone").drops(), block("coal_ore").drops()], [["cobblestone"], ["coal"]], "{version}");
    let iron = item("raw_iron").map_or("iron_ore", |raw| &raw.name);
    assert_eq!(block("iron_ore").drops(), [iron], "{version}");
}

fn check_crafting(tables: &Tables, version: &str) {
    let id = |name| tables.item_named(name).unwrap().unwrap().id;
    let [pickaxe] = tables.recipes_for(id("wooden_pickaxe")) else { panic!("{version}") };
    assert!(pickaxe.needs_table() && pickaxe.width == 3 && pickaxe.cells[3].is_empty(), "{version}");
    assert!(pickaxe.cells[0].contains(&id("birch_planks")) && pickaxe.cells[7] == [id("stick")], "{version}");
    let planks = &tables.recipes_for(id("acacia_planks"))[0];
    assert!(planks.count == 4 && planks.cells[0].contains(&id("acacia_log")) && !planks.needs_table(), "{version}");
    assert!(!tables.recipes_for(id("crafting_table"))[0].needs_table(), "{version}");
    let stacks = ["cobblestone", "ender_pearl", "iron_sword"].map(|name| tables.item_of(id(name)).stack_size);
    assert_eq!(stacks, [64, 16, 1], "{version}");
    let food = ["melon_slice", "potion", "melon"].map(|name| tables.item_of(id(name)).is_food);
    assert_eq!(food, [true, true, false], "{version}");
    assert_eq!(tables.block_placed_by(tables.item_of(id("wheat_seeds"))).map(Block::name), Some("wheat"));
}

fn check_moving(tables: &Tables, version: &str) {
    let block = |name| tables.blocks().named(name).unwrap();
    let tops = ["air", "stone", "oak_slab", "oak_fence", "soul_sand"].map(|name| block(name).top());
    assert_eq!(tops, [0.0, 1.0, 0.5, 1.5, 0.875], "{version}");
    assert_eq!(block("oak_slab").with("type", "top").boxes()[0].min, [0.0, 0.5, 0.0], "{version}");
    assert_eq!(block("water").with("level", "3").fluid(), Some(Fluid { is_lava: false, level: 3 }), "{version}");
    assert!(block("oak_stairs").with("waterlogged", "true").is_water() && !block("oak_stairs").is_water());
    let gate = block("oak_fence_gate");
    assert!(gate.opens_by_hand() && gate.has_collision() && !gate.toggled().has_collision(), "{version}");
    assert!(block("iron_door").kind() == Kind::Door && !block("iron_door").opens_by_hand(), "{version}");
    assert!(block("short_grass").is_replaceable() && !block("snow").with("layers", "2").is_replaceable());
    assert!(tables.id("effects", "jump_boost").is_some() && tables.id("enchantments", "efficiency").is_some());
    assert_eq!(tables.entity_size("zombie").map(|size| size.width), Some(0.6), "{version}");
}

#[test]
fn every_release_has_the_same_facts_under_the_same_names() {
    for (version, tables) in all_tables() {
        check_digging(&tables, &version);
        check_crafting(&tables, &version);
        check_moving(&tables, &version);
    }
}

/// A rename in a new release shows up here, until it is entered in the list of former names.
#[test]
fn no_release_has_a_name_that_the_newest_lacks() {
    let all = all_tables();
    let (_, newest) = all.last().unwrap();
    for (version, tables) in &all {
        for block in tables.blocks().iter() {
            assert!(newest.blocks().named(block.name()).is_some(), "{version}: {}", block.name());
        }
        // Shards were an experiment of one release, and older eggs hold their mob in their data.
        let is_lasting = |name: &&str| !name.starts_with("pottery_shard") && !["spawn_egg", "-"].contains(name);
        for name in tables.items().iter().map(|item| item.name.as_str()).filter(is_lasting) {
            assert!(newest.item_named(name).is_ok_and(|item| item.is_some()), "{version}: {name}");
        }
    }
}

#[test]
fn old_numbers_stand_for_modern_blocks_and_items() {
    let old = tables("1.8.9");
    let block = |id: i64, data: i64| old.blocks().get(old.blocks().of_wire(id << 4 | data));
    let spelled = [(17, 6), (44, 0), (31, 1), (54, 0), (1000, 0)].map(|(id, data)| format!("{:?}", block(id, data)));
    let slab = "smooth_stone_slab[type=bottom,waterlogged=false]";
    let chest = "chest[facing=north,type=single,waterlogged=false]";
    assert_eq!(spelled, ["birch_log[axis=x]", slab, "short_grass", chest, "unknown"]);
    assert!(block(60, 0).is_full_cube() && block(65, 3).boxes()[0].max == [1.0, 1.0, 0.125]);

    let item = |number, damage| old.item(number, damage).map(|item| item.name.as_str());
    let names =
        [(5, 2), (263, 1), (257, 100), (355, 0), (2000, 0), (-1, 0)].map(|(number, damage)| item(number, damage));
    assert_eq!(names, [Some("birch_planks"), Some("charcoal"), Some("iron_pickaxe"), Some("red_bed"), None, None]);
    assert_eq!(old.name("entities", 54), Some(("zombie", true)));
    assert_eq!(tables("26.1").menu("container.chestDouble").as_deref(), Some("Large Chest"));
}

#[test]
fn former_names_and_those_of_other_versions_are_taken_but_slips_are_not() {
    let old = tables("1.12.2");
    let has =
        |names: &[&str], block| old.states_named(names).unwrap().contains(old.blocks().named(block).unwrap().state());
    assert!(has(&["grass_path"], "dirt_path") && has(&["minecraft:stone"], "stone") && has(&["*_ore"], "coal_ore"));
    assert!(has(&["s*d*stone"], "sandstone") && !has(&["*_log"], "oak_wood"));
    assert!(old.states_named(&["deepslate_iron_ore", "cherry_*"]).unwrap().is_empty());
    assert_eq!(old.item_named("netherite_sword").unwrap(), None);

    let error = |name| old.states_named(&[name]).unwrap_err().to_string();
    assert_eq!(error("oak_lgo"), "there is no block `oak_lgo`; did you mean `oak_log`?");
    assert_eq!(error("planks"), "there is no block `planks`; did you mean `oak_planks`?");
    assert!(error("*_logs").starts_with("there is no block `*_logs`"));
    assert!(old.item_named("iron_pikaxe").unwrap_err().to_string().ends_with("`iron_pickaxe`?"));
}

#[test]
fn damage_is_named_and_cannot_fill_memory() {
    let blocks = "[shapes] - [outlines] 0 [properties] a;b;c;d;e;f;g;h;i;j;k;l;m;n;o [block_types]";
    for (text, word) in [
        ("stone".into(), "stone"),
        ("[menus] @0-5".into(), "@0-5"),
        ("[menus] a*99999999".into(), "a*99999999"),
        (format!("[menus]{}", " b*65535".repeat(100)), "b*65535"),
        ("[shapes] 0,0,0,16,NaN,16".into(), "NaN"),
        ("[item_types] a [recipes] a::ab:a".into(), "a::ab:a"),
        (format!("{blocks} air:1"), "air:1"),
        (format!("{blocks} huge:0::::0*3"), "huge"),
    ] {
        assert!(Tables::of_layers(&[&text]).unwrap_err().to_string().contains(word), "{word}");
    }
}
