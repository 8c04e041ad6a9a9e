//! `bot.store`: whose it is, what it holds, and what it survives.

use std::path::Path;

use bot_core::store::{Place, StoreError, Stores, Table, Value};

use crate::support::program::{Finished, Running, Workspace};

const OFFLINE: &str = "-p mir2 -t 127.0.0.1:1";
const FOLDER: &str = "sockbot-stores/mir2/127.0.0.1_1";
const FILE: &str = "sockbot-stores/mir2/127.0.0.1_1/bot1.lua";
const COUNT: &str = "bot.store.n = (bot.store.n or 0) + 1 print('n=' .. bot.store.n)";

fn start(workspace: &Workspace, body: &str, flags: &str) -> Running {
    let name = format!("{}.lua", fastrand::u64(..));
    workspace.write(&name, &format!("return function(bot) {body} end")).start(&format!("run {name} {flags}"))
}

fn run(workspace: &Workspace, body: &str, flags: &str) -> Finished {
    start(workspace, body, flags).finish()
}

/// Adds one to a store's count, and checks what that comes to.
#[track_caller]
fn count_to(workspace: &Workspace, flags: &str, expected: u32) -> Finished {
    let finished = run(workspace, COUNT, flags).expect(0);
    assert!(finished.stdout.contains(&format!("n={expected}\n")), "{}", finished.stdout);
    finished
}

fn wait_until(is_done: impl Fn() -> bool) {
    for _ in 0..1200 {
        if is_done() {
            return;
        }
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
    panic!("it did not happen within a minute");
}

fn holds(path: &Path, text: &str) -> bool {
    std::fs::read(path).is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains(text))
}

fn own_protocol(workspace: &Workspace, folder: &str) {
    workspace.write(&format!("{folder}/protocol.toml"), "framing = { length = 'u8', id = 'u8' }");
    workspace.write(&format!("{folder}/a.wire"), "packet A = 1 {}");
}

#[test]
fn a_store_belongs_to_a_game_a_server_and_an_account() {
    let workspace = Workspace::new();
    assert!(!count_to(&workspace, OFFLINE, 1).stderr.contains("empty store"));
    count_to(&workspace, "-p mir2 -t LOCALHOST:1", 2);
    let elsewhere = count_to(&workspace, "-p mir2 -t 127.0.0.1:2", 1);
    assert!(elsewhere.stderr.contains("bot1 starts with an empty store"), "{}", elsewhere.stderr);
    count_to(&workspace, &format!("{OFFLINE} --username Bot1"), 1);
    own_protocol(&workspace, "one");
    own_protocol(&workspace, "two");
    count_to(&workspace, "-p ./one -t 127.0.0.1:1", 1);
    count_to(&workspace, "-p ./two -t 127.0.0.1:1", 1);
    count_to(&workspace, "-p two/../one/protocol.toml -t 127.0.0.1:1", 2);
}

#[test]
fn released_stores_are_taken_over_whole_by_the_first_server() {
    let workspace = Workspace::new();
    let released = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released/stores");
    std::fs::copy(released.join("awkward.lua"), workspace.path("awkward.lua")).unwrap();
    own_protocol(&workspace, "game");
    let check = "local function same(a, b)
          if type(a) ~= 'table' then return a ~= a and b ~= b or ('%q'):format(a) == ('%q'):format(b) end
          for key, value in pairs(a) do if not same(value, b[key]) then return false end end
          for key in pairs(b) do if a[key] == nil then return false end end
          return true
        end
        local expected = require('awkward')
        expected.owner, expected.n = bot.name, bot.store.n
        assert(same(expected, bot.store))";
    for (file, flags) in [
        ("mir2/Ann.lua", "-p mir2 --username Ann"),
        ("mir2/%2E%2E%2F%C3%A9.lua", "-p mir2 --username ../é"),
        ("mir2/+con.lua", "-p mir2 --username con"),
        ("custom/bot1.lua", "-p ./game"),
    ] {
        let old = format!("sockbot-stores/{file}");
        workspace.write(&old, "");
        std::fs::copy(released.join(file), workspace.path(&old)).unwrap();
        // The second time, it has been written by this version.
        for _ in 0..2 {
            run(&workspace, &format!("{check} {COUNT}"), &format!("{flags} -t 127.0.0.1:1")).expect(0);
        }
        assert!(!workspace.path(&old).exists());
        run(&workspace, "assert(next(bot.store) == nil)", &format!("{flags} -t 127.0.0.1:2")).expect(0);
    }
}

#[test]
fn a_store_is_an_ordinary_table() {
    let workspace = Workspace::new();
    let change = "local list = { 3 }
        bot.store = { list = list, again = list }
        bot:sleep(0.5)
        table.insert(list, 1)
        bot:sleep(0.5)
        table.sort(list)";
    run(&workspace, change, OFFLINE).expect(0);
    let check =
        "assert(table.concat(bot.store.list) == '13' and #bot.store.again == 2 and not getmetatable(bot.store))";
    run(&workspace, check, OFFLINE).expect(0);
}

#[test]
fn a_store_that_cannot_be_read_or_saved_fails_the_bot_and_keeps_the_file() {
    let workspace = Workspace::new();
    for stored in ["return { format = 1, data = {", "return { format = 2, data = {} }"] {
        for file in ["sockbot-stores/mir2/bot1.lua", FILE] {
            workspace.write(file, stored);
            run(&workspace, COUNT, OFFLINE).expect_error(1, "bot1.lua is damaged, or is not a store of format 1");
            assert_eq!(workspace.read(file), stored);
        }
    }
    let stored = "return { format = 1, data = { n = 1 } } -- mine";
    workspace.write(FILE, stored);
    for (mistake, message) in [
        ("bot.store.f = { print }", "bot.store[\"f\"][1] is a function, which cannot be saved"),
        ("bot.store.t = { [{}] = 1 }", "bot.store[\"t\"] has a table as a key"),
        ("bot.store.own = bot.store bot:sleep(60)", "holds itself"),
        ("local text = ('x'):rep(1 << 26) bot.store = { text, text, text, text, text }", "too large"),
    ] {
        run(&workspace, mistake, OFFLINE).expect_error(1, message);
    }
    // Nor is a store written that has not changed.
    run(&workspace, "bot.store.n = 1 bot:sleep(0.5)", OFFLINE).expect(0);
    assert_eq!(workspace.read(FILE), stored);
    count_to(&workspace, OFFLINE, 2);
    assert_eq!(workspace.read(FILE), "return { format = 1, data = {\n  [\"n\"] = 2, } }\n");
}

#[test]
fn a_second_process_is_refused_until_the_first_is_gone() {
    let workspace = Workspace::new();
    let first = start(&workspace, &format!("{COUNT} bot:sleep(99)"), OFFLINE);
    wait_until(|| workspace.path(FILE).exists());
    let message = format!("in use by another sockbot (process {})", first.child.id());
    run(&workspace, COUNT, OFFLINE).expect_error(1, &message);
    count_to(&workspace, &format!("{OFFLINE} --username other"), 1);
    drop(first);
    count_to(&workspace, OFFLINE, 2);
}

#[test]
fn a_kill_loses_no_journaled_change_and_overrides_no_edit() {
    let workspace = Workspace::new();
    let swarm = format!("{OFFLINE} -n 300 --game stock_limits=false");
    let running = start(&workspace, "bot.store.mark = 'mark ' .. bot.id .. '.' bot:sleep(99)", &swarm);
    wait_until(|| {
        let files = workspace.path(FOLDER).join(".sockbot").read_dir().into_iter().flatten().flatten();
        let journals = files.filter(|file| file.path().extension().is_some_and(|it| it == "journal"));
        let bytes: Vec<u8> = journals.flat_map(|file| std::fs::read(file.path()).unwrap_or_default()).collect();
        let text = String::from_utf8_lossy(&bytes);
        let is_filed = |id| workspace.path(&format!("{FOLDER}/bot{id}.lua")).exists();
        (1..=300).all(|id| text.contains(&format!("mark {id}.")) || is_filed(id))
    });
    #[cfg(target_os = "linux")]
    assert!(std::fs::read_dir(format!("/proc/{}/fd", running.child.id())).unwrap().count() < 200);
    drop(running);
    for id in (1..=300).step_by(10) {
        workspace.write(&format!("{FOLDER}/bot{id}.lua"), "return { format = 1, data = { mark = 'edited' } }");
    }
    // That is done before any bot starts, so it needs none to open its store.
    run(&workspace, "", OFFLINE).expect(0);
    assert!((2..=300).step_by(10).all(|id| holds(&workspace.path(&format!("{FOLDER}/bot{id}.lua")), "mark ")));
    let check = "assert(bot.store.mark == (bot.id % 10 == 1 and 'edited' or 'mark ' .. bot.id .. '.'))";
    run(&workspace, check, &swarm).expect(0);
}

#[test]
fn a_large_store_is_saved_as_it_was_at_one_moment() {
    let workspace = Workspace::new();
    let rows: String = (1..=20_000).map(|_| "{ gold = 1 },").collect();
    workspace.write(FILE, &format!("return {{ format = 1, data = {{ {rows} }} }}"));
    // Gold moves between the two ends of the store, which are read in different slices.
    let trade = "local rows = bot.store
        while bot.id == 1 do
          rows[1].gold, rows[#rows].gold = rows[1].gold - 1, rows[#rows].gold + 1
          bot:sleep(0.001)
        end";
    let running = start(&workspace, trade, &format!("{OFFLINE} -n 2 --threads 1"));
    wait_until(|| holds(&workspace.path(FILE), "[20000] = {"));
    drop(running);
    // The second bot stays, so the first one's last change is saved in slices too.
    let check = "if bot.id == 2 then return bot:sleep(5) end
        local rows = bot.store
        assert(#rows == 20000 and rows[1].gold < 1 and rows[1].gold + rows[20000].gold == 2)
        rows.last = 'word'";
    run(&workspace, check, &format!("{OFFLINE} -n 2 --threads 1")).expect(0);
    assert!(holds(&workspace.path(FILE), "[\"last\"] = \"word\""));
}

#[test]
fn rust_and_lua_share_a_store_that_only_its_owner_can_read() {
    let workspace = Workspace::new();
    count_to(&workspace, OFFLINE, 1);
    let stores = Stores::open(Place::new(&workspace.path("sockbot-stores"), "mir2", "127.0.0.1_1")).unwrap();
    let mut data = stores.claim("bot1").unwrap().read().unwrap();
    assert_eq!(data.get("n"), Some(&Value::Integer(1)));
    data.set("n", 7);
    stores.claim("bot1").unwrap().replace(&data).unwrap();
    // The next bot of the account sees that at once, whether or not it is on disk.
    assert_eq!(stores.claim("bot1").unwrap().read().unwrap(), data);
    let open = stores.claim("bot1").unwrap();
    assert!(matches!(stores.claim("bot1"), Err(StoreError::OtherBot { .. })));
    drop(open);
    data.set(Value::Table(Table::default()), 1);
    assert!(stores.claim("bot1").unwrap().replace(&data).is_err());
    drop(stores);
    count_to(&workspace, OFFLINE, 8);
    #[cfg(unix)]
    for (path, mode) in [(FOLDER, 0o700), (FILE, 0o600)] {
        use std::os::unix::fs::PermissionsExt;
        assert_eq!(workspace.path(path).metadata().unwrap().permissions().mode() & 0o777, mode);
    }
}
