//! A session in Lua that reports a world and offers verbs.

use serde_json::{Value as Json, json};

use super::folder;
use crate::support::program::Workspace;
use crate::support::scene::{Scene, Stage};

const MANIFEST: &str = "framing = { length = 'u8', id = 'u8' }\nsession = 'session.lua'";
const PACKETS: &str = "
    server packet Welcome = 1 { id: u8 }
    server packet Spawn = 2 { id: u8, x: u8, name: text(u8) }
    packet Move = 3 { id: u8, x: u8 }
    server packet Hurt = 4 { id: u8, left: u8 }
    server packet Gone = 5 { id: u8 }
    server packet Bag = 6 { items: [{ id: u8, name: text(u8), count: u8 }; u8] }
    server packet Page = 7 { words: text(u8) }
    server packet Used = 8 { id: u8, ok: bool }
    client packet Strike = 4 { id: u8 }
    client packet Use = 5 { id: u8 }
    client packet Ask = 6 { choice: text(u8) }";
const SESSION: &str = "return {
  on = {
    Welcome = function(s, p)
      s.position = { x = 0, y = 0 }
      s:set_status { id = p.id, health = 10, raw = { guild = 'none' } }
      s:joined()
    end,
  },
  on_world = {
    Spawn = function(s, p) s:add_entity { id = p.id, kind = 'monster', name = p.name, x = p.x, raw = p } end,
    Move = function(s, p)
      if p.id == 1 then s.position.x = p.x s:arrived() else s:update_entity { id = p.id, x = p.x } end
    end,
    Hurt = function(s, p)
      if p.id == 1 then
        s:set_status { health = p.left, dead = p.left == 0 }
        if p.left == 0 then s:died() end
      elseif s:get_entity(p.id) then
        s:update_entity { id = p.id, health = p.left / 10, dead = p.left == 0 }
      end
      s:report_damage(p.id, 5)
    end,
    Gone = function(s, p) if p.id == 0 then s:clear_entities() else s:remove_entity(p.id) end end,
    Bag = function(s, p) s:set_inventory(p.items) end,
    Page = function(s, p) s:set_window { text = p.words, choices = { 'yes' } } end,
  },
  walk = function(s, goal) s:send('Move', { id = 1, x = goal.x - (goal.distance or 0) }) end,
  verbs = {
    attack = function(s, entity)
      s:approach(entity, 1)
      s:sleep((s.next_blow or 0) - s:now())
      s.next_blow = s:now() + 1
      s:send('Strike', { id = entity.id })
      s:expect('Hurt', { where = function(p) return p.id == entity.id end })
    end,
    use_item = function(s, item)
      s:claim('hands')
      s:claim('hands')
      s:send('Use', { id = item.id })
      if not s:expect('Used').ok then s:fail('denied', 'not now') end
    end,
    talk = function(s, _, choice)
      s:send('Ask', { choice = choice or 'hello' })
      s:expect('Page')
    end,
  },
}";

fn start(session: &str, body: &str) -> (Workspace, Scene) {
    let workspace = folder(MANIFEST, PACKETS);
    workspace.write("game/session.lua", session);
    let scene = Stage::new(workspace.path("game").to_str().unwrap(), "").play(body);
    (workspace, scene)
}

/// The script goes on with `body` once there is a rat five tiles away, and a potion in the bag.
fn playing(session: &str, body: &str) -> (Workspace, Scene) {
    let try_verb = "local function try(...) local ok, e = pcall(...) print(ok and 'done' or e.cause) end";
    let (workspace, mut scene) =
        start(session, &format!("{try_verb} bot:join() bot:expect('Bag') local rat = bot:nearest() {body}"));
    scene.send("Welcome", json!({"id": 1})).send("Spawn", json!({"id": 7, "x": 5, "name": "Rat"}));
    scene.send("Bag", json!({"items": [{"id": 3, "name": "Potion", "count": 2}]}));
    (workspace, scene)
}

fn fields(scene: &mut Scene) -> Vec<Json> {
    scene.sent().iter().map(|packet| packet["fields"].clone()).collect()
}

#[test]
fn what_the_session_reports_is_seen_and_fires_events() {
    let (_workspace, mut scene) = playing(
        SESSION,
        "print(rat.name, rat.kind, rat.distance, rat.raw.x, bot:inventory()[1].count, bot:self().raw.guild)
         for _, name in ipairs { 'appear', 'move', 'vanish' } do
           bot:on_event(name, function(it) print(name, it.id, it.x) end)
         end
         bot:on_event('damage', function(it) print(it.entity and it.entity.health or bot:self().health) end)
         print(bot:window().text)",
    );
    assert_eq!(scene.printed(), ["Rat\tmonster\t5.0\t5\t2\tnone"]);
    scene.send("Spawn", json!({"id": 8, "x": 9})).send("Move", json!({"id": 7, "x": 6}));
    scene.send("Hurt", json!({"id": 7, "left": 5})).send("Hurt", json!({"id": 1, "left": 4}));
    scene.send("Gone", json!({"id": 8})).send("Gone", json!({"id": 0})).send("Page", json!({"words": "hi"}));
    let seen = ["appear\t8\t9", "move\t7\t6", "0.5", "4.0", "vanish\t8\t9", "vanish\t7\t6", "hi"];
    assert_eq!(scene.wait(1.0).printed(), seen);
}

#[test]
fn world_packets_are_decoded_only_for_a_tracked_bot() {
    for (body, undecodable) in [("bot:join() bot:sleep(9)", 0), ("bot:track() bot:join() bot:sleep(9)", 1)] {
        let (_workspace, mut scene) = start(SESSION, body);
        scene.send("Welcome", json!({"id": 1})).send_wire("0102");
        assert_eq!(scene.simulation.metrics().undecodable.len(), undecodable, "{body}");
    }
}

#[test]
fn kill_walks_up_and_strikes_at_the_sessions_pace() {
    let (_workspace, mut scene) = playing(SESSION, "try(bot.kill, bot, rat) try(bot.attack, bot, rat)");
    assert_eq!(fields(&mut scene), [json!({"id": 1, "x": 4})]);
    assert_eq!(scene.send("Move", json!({"id": 1, "x": 4})).wait(0.1).sent_names(), "Strike");
    scene.send_all(&[("Hurt", json!({"id": 1, "left": 9})), ("Hurt", json!({"id": 7, "left": 5}))]);
    assert_eq!(scene.wait(0.5).sent_names(), "");
    assert_eq!(scene.wait(0.5).sent_names(), "Strike");
    assert_eq!(scene.send("Hurt", json!({"id": 7, "left": 0})).wait(0.1).printed(), ["done", "gone"]);
}

#[test]
fn follow_keeps_its_distance() {
    let (_workspace, mut scene) = playing(SESSION, "bot:follow(rat)");
    scene.send("Move", json!({"id": 1, "x": 3})).send("Move", json!({"id": 7, "x": 9})).wait(0.5);
    assert_eq!(fields(&mut scene), [json!({"id": 1, "x": 3}), json!({"id": 1, "x": 7})]);
}

#[test]
fn a_verb_gives_its_result_or_the_refusal_and_the_connection_stays() {
    let (_workspace, mut scene) = playing(
        SESSION,
        "print(bot:talk(rat).text, bot:talk(rat, 'yes').choices[1])
         try(bot.use_item, bot, 'potion') try(bot.use_item, bot, 'sword') try(bot.buy, bot, rat, 'x')",
    );
    scene.send("Page", json!({"words": "hi"})).send("Page", json!({})).send("Used", json!({"ok": false})).wait(0.1);
    assert_eq!(fields(&mut scene), [json!({"choice": "hello"}), json!({"choice": "yes"}), json!({"id": 3})]);
    assert_eq!(scene.printed(), ["hi\tyes", "denied", "no_item", "unsupported"]);
    assert_eq!(scene.failure(), "");
}

#[test]
fn a_verb_ends_by_its_patience_the_callers_timeout_or_death_and_frees_its_part() {
    let (_workspace, mut scene) = playing(
        SESSION,
        "bot:after(0.5, function() try(bot.use_item, bot, 3) print(bot:now()) try(bot.use_item, bot, 3)
           try(bot.use_item, bot, 3) end)
         try(bot.use_item, bot, 3, { timeout = 1 })",
    );
    assert_eq!(scene.wait(0.9).sent_names(), "Use");
    assert_eq!(scene.wait(0.2).sent_names(), "Use");
    assert_eq!(scene.wait(5.0).printed(), ["timeout", "timeout", "6.0"]);
    assert_eq!(scene.send("Hurt", json!({"id": 1, "left": 0})).wait(0.1).printed(), ["cancelled", "dead"]);
}

#[test]
fn an_attack_that_never_waits_cannot_make_kill_spin() {
    let session = SESSION.replace("s:approach(entity, 1)", "do return s:send('Strike', { id = 7 }) end");
    let (_workspace, mut scene) = playing(&session, "bot:kill(rat)");
    assert_eq!(scene.wait(0.99).sent().len(), 20);
}

#[test]
fn mistakes_name_the_file_and_line() {
    let in_verb = "s:approach(entity, 1)";
    let in_handler = "s:set_inventory(p.items)";
    for (place, mistake, error) in [
        (in_verb, "while true do end", "session.lua:30: ran for over 1 s"),
        (in_verb, "s:expect('Hurts')", "did you mean `Hurt`?"),
        (in_verb, "s:claim('feet')", "there is no part `feet`"),
        (in_verb, "coroutine.yield()", "`coroutine.yield` was called outside"),
        (in_handler, "s:expect('Hurt')", "session.lua:24: `session:expect` waits, which only the functions in `verbs`"),
        (in_handler, "s:add_entity { id = 1, hp = 2 }", "session.lua:24: there is no option `hp`"),
        (in_handler, "s:add_entity { x = 1 }", "session.lua:24: expected a number, found nil"),
        (in_handler, "s:add_entity { id = 1, kind = 'monstr' }", "did you mean `monster`?"),
        (in_handler, "s:set_status { raw = { f = print } }", "`raw.f` must be"),
    ] {
        let (_workspace, mut scene) = playing(&SESSION.replace(place, mistake), "bot:attack(rat)");
        assert!(scene.wait(0.1).failure().contains(error), "{mistake}: {}", scene.failure());
    }
    let workspace = folder(MANIFEST, PACKETS);
    workspace.write("game/session.lua", "return { verbs = { atack = print } }");
    workspace.run("check game").expect_error(2, "did you mean `attack`?");
}

#[test]
fn a_walk_to_another_map_does_not_end_on_this_one() {
    let workspace = folder(MANIFEST, PACKETS);
    workspace.write(
        "game/session.lua",
        "return {
           login = function(s) s.position = { x = 0, y = 0, map = 3 } s:joined() end,
           walk = function(s, goal) s.position.x = goal.x s:arrived() end,
         }",
    );
    let code = "bot:join() bot:walk_to { x = 4, y = 0, map = 3 } print(bot:position().x) bot:walk_to { map = 5 }";
    let mut scene = Stage::new(workspace.path("game").to_str().unwrap(), "").play(code);
    assert_eq!(scene.wait(1.0).printed(), ["4"]);
    assert_eq!(
        scene.failure(),
        "unsupported: test.lua:1: this game's walks stay on one map, and the bot is on 3, not 5"
    );
}
