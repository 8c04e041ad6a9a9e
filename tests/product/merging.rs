//! Which shards `merge` takes, what it finds in them, and the summaries that 0.1.0 wrote.

use std::path::Path;

use serde_json::{Value as Json, json};

use crate::support::program::Workspace;

/// Writes `s.json` again as shard `index` of two, as if it had started so many seconds later.
fn write_as_shard(workspace: &Workspace, index: u64, later_s: u64) {
    let mut summary = workspace.json("s.json");
    summary["run"]["shard"] = json!({"index": index, "of": 2});
    summary["run"]["started_at"] = json!(summary["run"]["started_at"].as_f64().unwrap() + later_s as f64);
    for change in summary["online"].as_array_mut().unwrap() {
        change[0] = json!(change[0].as_u64().unwrap() + later_s * 1000);
    }
    workspace.write(&format!("{index}.json"), &summary.to_string());
}

#[test]
fn the_merged_peak_of_a_long_run_counts_the_bots_that_were_online_together() {
    let workspace = Workspace::new();
    workspace.write("a.lua", "return function(bot) bot:join() bot:sleep(9999) end").write(
        "s.toml",
        "protocol = 'minecraft@1.8'\nbehaviours = [{ script = 'a.lua' }]
        stages = [{ bots = 0, over = '1h' }, { bots = 3, over = 1 }, { bots = 3, over = 3 }, { bots = 0, over = 1 }, { bots = 1, over = 0 }, { bots = 1, over = 30 }]",
    );
    workspace.run("test s.toml --summary s.json").expect(0);
    write_as_shard(&workspace, 1, 0);
    for (later_s, peak) in [(1, 6), (10, 4)] {
        write_as_shard(&workspace, 2, later_s);
        workspace.run("merge 1.json 2.json --summary m.json").expect(0);
        assert_eq!(workspace.json("m.json")["bots"]["online_peak"], peak);
    }
    write_as_shard(&workspace, 2, 4000);
    workspace.run("merge 1.json 2.json --summary m.json").expect_error(2, "1.json and 2.json did not run together");
    assert_eq!(workspace.json("m.json")["passed"], false);
}

#[test]
fn a_refused_merge_does_not_touch_its_shards() {
    let workspace = Workspace::new();
    workspace.write("a.lua", "return function() end").run("test a.lua -p mir2 --summary s.json").expect(0);
    write_as_shard(&workspace, 1, 0);
    let before = workspace.read("1.json");
    workspace.run("merge 1.json --summary 1.json").expect_error(2, "shard 2/2 is missing");
    workspace.run("merge --summary 1.json").expect(2);
    assert_eq!(workspace.read("1.json"), before);
}

#[test]
fn each_shard_runs_every_behaviour() {
    let workspace = Workspace::new();
    workspace.write("a.lua", "return function(bot) bot:count(bot.vars.role) end").write(
        "s.toml",
        "protocol = 'minecraft@1.8'\ntarget = '127.0.0.1:1'\nbots = 8\nthreads = 2
        behaviours = [{ script = 'a.lua', vars = { role = 'fight' } }, { script = 'a.lua', vars = { role = 'trade' } }]",
    );
    for shard in ["1/2", "2/2"] {
        workspace.run(&format!("run s.toml --shard {shard} --summary s.json")).expect(0);
        assert_eq!(workspace.json("s.json")["counters"], json!({"fight": 2, "trade": 2}));
    }
}

fn with_released_summaries() -> Workspace {
    let workspace = Workspace::new();
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released/summaries");
    for name in ["whole.json", "shard-1.json", "shard-2.json", "knee.json"] {
        std::fs::copy(folder.join(name), workspace.path(name)).unwrap();
    }
    workspace
}

/// `new` may have more keys.
fn assert_keeps(old: &Json, new: &Json, path: &str) {
    match old {
        Json::Object(fields) => {
            for (key, value) in fields {
                assert_keeps(value, &new[key], &format!("{path}.{key}"));
            }
        }
        // Such as a duration, which goes through a sum with the start time.
        Json::Number(number) => assert!((number.as_f64().unwrap() - new.as_f64().unwrap()).abs() < 1e-4, "{path}"),
        _ => assert_eq!(old, new, "{path}"),
    }
}

#[test]
fn summaries_of_the_first_release_open_whole() {
    let workspace = with_released_summaries();
    workspace.run("merge whole.json --summary again.json --report r.html --junit j.xml").expect(0);
    let whole = workspace.json("whole.json");
    assert_keeps(&whole, &workspace.json("again.json"), "");

    workspace.run("merge shard-1.json shard-2.json --summary all.json").expect(0);
    let all = workspace.json("all.json");
    for key in ["bots", "counters", "checks"] {
        assert_eq!(all[key], whole[key], "{key}");
    }
    assert_eq!((&all["timings"]["ask"]["count"], &all["timings"]["ask"]["failed"]), (&json!(5), &json!(1)));

    // It was read to the end, or the refusal would be another.
    workspace.run("merge knee.json").expect_error(2, "knee.json is from a search for the knee");
}
