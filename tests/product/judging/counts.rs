//! Each figure equals what a mock server has counted by itself.

use serde_json::{Value as Json, json};

use super::{assert_near, flags_for};
use crate::support::program::Workspace;

const BEHAVIOURS: &str = "protocol = 'game'
    behaviours = [{ script = 'asker.lua', weight = 2 }, { script = 'asker.lua', name = 'buyer', vars = { buyer = 1 } }]";

/// One line of the mock's account.
struct Served {
    bot: f64,
    is_buyer: bool,
    asked: f64,
    answered: f64,
    is_ok: bool,
    queue: f64,
}

/// A part of the run, as a threshold names it and as the mock sees it.
struct Part {
    braces: &'static str,
    /// How long it lasts, without the warm-up and with it.
    seconds: [f64; 2],
    /// Whether a request belongs to it, going by when it was made, and whether its answer does.
    has: [fn(&Served) -> bool; 2],
}

fn workspace(keys: &str) -> Workspace {
    let workspace = Workspace::new();
    workspace
        .write("game/protocol.toml", "[framing]\nid = 'u8'\nlength = 'u8'")
        .write(
            "game/packets.wire",
            "client packet Ask = 1 { bot: u32, buyer: u8 }\nserver packet Answer = 2 { ok: u8, queue: u32 }",
        )
        .write("mock.lua", include_str!("mock.lua"))
        .write("asker.lua", include_str!("asker.lua"))
        .write("s.toml", &format!("{BEHAVIOURS}\n{keys}"));
    workspace
}

fn account(printed: &str) -> Vec<Served> {
    let parse = |line: &str| {
        let numbers: Vec<f64> = line.split_once("served ")?.1.split(' ').map(|it| it.parse().unwrap()).collect();
        let [bot, buyer, asked, answered, ok, queue] = numbers[..] else { panic!("{line}") };
        Some(Served { bot, is_buyer: buyer == 1.0, asked, answered, is_ok: ok == 1.0, queue })
    };
    printed.lines().filter_map(parse).collect()
}

/// Rules that always hold, for the sake of their values. They are in the order of [`Part::figures`].
fn rules(parts: &[Part]) -> Vec<String> {
    let figures = [
        "ask.count",
        "ask.failed",
        "ask.rate",
        "ask.failed_rate",
        "counters.answers",
        "gauges.queue.min",
        "gauges.queue.max",
        "gauges.queue.avg",
    ];
    parts.iter().flat_map(|part| figures.map(|figure| format!("{figure}{} >= 0", part.braces))).collect()
}

impl Part {
    fn figures(&self, account: &[Served], in_warm_up: fn(&Served) -> bool) -> [f64; 8] {
        let is_judged = |it: &&Served| self.braces.contains("warm_up") || !in_warm_up(it);
        let [asked, answered] = self.has.map(|has| account.iter().filter(move |it| has(it)));
        let count = asked.clone().filter(is_judged).filter(|it| it.is_ok).count() as f64;
        let failed = asked.filter(|it| !it.is_ok).count() as f64;
        let queues = answered.clone().filter(is_judged).map(|it| it.queue);
        assert!(count > 0.0 && failed > 0.0, "the mock saw too little of `{}`", self.braces);
        [
            count,
            failed,
            count / self.seconds[0],
            failed / self.seconds[1],
            answered.count() as f64,
            queues.clone().fold(f64::MAX, f64::min),
            queues.clone().fold(f64::MIN, f64::max),
            queues.clone().sum::<f64>() / queues.count() as f64,
        ]
    }
}

/// The first of `parts` is the whole run.
fn assert_matches(summary: &Json, parts: &[Part], account: &[Served], in_warm_up: fn(&Served) -> bool) {
    let figures = parts.iter().flat_map(|part| part.figures(account, in_warm_up));
    for (index, (rule, wanted)) in rules(parts).iter().zip(figures).enumerate() {
        assert_eq!(summary["thresholds"][index]["rule"], **rule);
        assert_near(&summary["thresholds"][index]["value"], wanted, rule);
    }
    let [count, failed, rate, failed_rate, _, min, max, avg] = parts[0].figures(account, in_warm_up);
    let left_out = account.iter().filter(|it| it.is_ok && in_warm_up(it)).count() as f64;
    for (path, wanted) in [
        ("/timings/ask/count", count),
        ("/timings/ask/failed", failed),
        ("/timings/ask/rate", rate),
        ("/timings/ask/failed_rate", failed_rate),
        ("/timings/ask/warm_up/count", left_out),
        ("/gauges/queue/min", min),
        ("/gauges/queue/max", max),
        ("/gauges/queue/avg", avg),
    ] {
        assert_near(summary.pointer(path).unwrap_or(&Json::Null), wanted, path);
    }

    let points = || summary["timeline"]["points"].as_object().unwrap().values();
    let sum = |path: &str| points().filter_map(|point| point.pointer(path)?.as_f64()).sum::<f64>();
    let buckets = points().filter_map(|point| point["timings"]["ask"].as_array()).flatten();
    assert_eq!(buckets.map(|bucket| bucket[1].as_f64().unwrap()).sum::<f64>(), count + left_out);
    assert_eq!([sum("/timing_failures/ask"), sum("/gauges/queue/count")], [failed, account.len() as f64]);
}

#[test]
fn in_virtual_time_with_requests_that_cross_from_one_stage_to_the_next() {
    let workspace = workspace(
        "warm_up = '4s'
        stages = [{ bots = 3, over = 0 }, { bots = 3, over = 10, name = 'low' }, { bots = 9, over = 0 },
                  { bots = 9, over = 10, name = 'peak' }, { bots = 9, over = 5 }]",
    );
    fn at_peak(time: f64) -> bool {
        (10.0..20.0).contains(&time)
    }
    let parts = [
        Part { braces: "", seconds: [21.0, 25.0], has: [|_| true; 2] },
        Part { braces: "{stage=warm_up}", seconds: [4.0; 2], has: [|it| it.asked < 4.0, |it| it.answered < 4.0] },
        Part { braces: "{stage=low}", seconds: [6.0, 10.0], has: [|it| it.asked < 10.0, |it| it.answered < 10.0] },
        Part { braces: "{stage=peak}", seconds: [10.0; 2], has: [|it| at_peak(it.asked), |it| at_peak(it.answered)] },
        Part { braces: "{stage=5}", seconds: [5.0; 2], has: [|it| it.asked >= 20.0, |it| it.answered >= 20.0] },
        Part { braces: "{behaviour=asker}", seconds: [21.0, 25.0], has: [|it| !it.is_buyer; 2] },
        Part {
            braces: "{stage=peak, behaviour=buyer}",
            seconds: [10.0; 2],
            has: [|it| it.is_buyer && at_peak(it.asked), |it| it.is_buyer && at_peak(it.answered)],
        },
    ];
    let test = |rules: &str| {
        workspace.run(&format!("test s.toml --server mock.lua --set delays=true --summary s.json{rules}"))
    };
    let account = account(&test(&flags_for(&rules(&parts))).expect(0).stdout);
    assert!(account.iter().any(|it| it.asked < 4.0 && it.answered > 4.0));
    assert!(account.iter().any(|it| it.asked < 20.0 && it.answered > 20.0));
    assert_matches(&workspace.json("s.json"), &parts, &account, |it| it.answered < 4.0);

    // The peak's last requests are answered after it, and still count against it alone.
    let limits = ["{stage=peak} < 100ms", "{stage=5} < 100ms"].map(|limit| format!("ask.max{limit}"));
    test(&(flags_for(&limits) + " --threshold 'ask.failed < 15%'")).expect(1);
    let problems = &workspace.json("s.json")["problems"];
    assert_eq!(problems, &json!(["the threshold `ask.max{stage=peak} < 100ms` is broken: 202 ms"]));
}

/// Each stage brings new bots, which ask at once. So the mock knows the stage from the bot's id, without a clock.
#[cfg(unix)]
#[test]
fn over_sockets_in_one_process_and_in_three_shards() {
    let workspace = workspace(
        "warm_up = '3s'\nthreads = 2\nseed = 1\nvars = { asks = 9 }
        stages = [{ bots = 4, over = 0 }, { bots = 4, over = 3 }, { bots = 5, over = 0 }, { bots = 5, over = 3, name = 'low' },
                  { bots = 18, over = 0 }, { bots = 18, over = 3, name = 'peak' }]",
    );
    let parts = [
        Part { braces: "", seconds: [6.0, 9.0], has: [|_| true; 2] },
        Part { braces: "{stage=warm_up}", seconds: [3.0; 2], has: [|it| it.bot <= 4.0; 2] },
        // Two of the three shards have no samples of it.
        Part { braces: "{stage=low}", seconds: [3.0; 2], has: [|it| it.bot == 5.0; 2] },
        Part { braces: "{stage=peak}", seconds: [3.0; 2], has: [|it| it.bot > 5.0; 2] },
        Part { braces: "{behaviour=buyer}", seconds: [6.0, 9.0], has: [|it| it.is_buyer; 2] },
        Part { braces: "{stage=6,behaviour=asker}", seconds: [3.0; 2], has: [|it| it.bot > 5.0 && !it.is_buyer; 2] },
    ];
    let start = |flags: &str, address: &str| {
        workspace.start(&format!("run s.toml -t {address} --label 'build 7' {flags}{}", flags_for(&rules(&parts))))
    };
    let (whole_mock, address) = workspace.serve("mock.lua -p game");
    let (shards_mock, shards_address) = workspace.serve("mock.lua -p game");
    let whole = start("--summary whole.json", &address);
    let shards = [1, 2, 3].map(|shard| start(&format!("--shard {shard}/3 --summary {shard}.json"), &shards_address));
    for run in shards.into_iter().chain([whole]) {
        run.finish().expect(0);
    }
    workspace.run("merge 1.json 2.json 3.json --summary merged.json").expect(0);
    for (file, mock) in [("whole.json", whole_mock), ("merged.json", shards_mock)] {
        let account = account(&mock.interrupt().stdout);
        assert_eq!(account.len(), 18 * 9);
        let summary = workspace.json(file);
        assert_matches(&summary, &parts, &account, |it| it.bot <= 4.0);
        assert_eq!((&summary["run"]["label"], &summary["run"]["load"]["bots"]), (&json!("build 7"), &json!(18)));
    }

    let merge = |rule: &str| workspace.run(&format!("merge 1.json 2.json 3.json --threshold '{rule}'"));
    merge("ask.p50{stage=peak} < 1h").expect(0);
    merge("ask.rate >= 19").expect(1);
    merge("ask.p50{stage=2} < 1h").expect_error(2, "did not measure that part by itself");
    let mut other = workspace.json("3.json");
    other["run"]["warm_up_s"] = json!(1.0);
    workspace.write("3.json", &other.to_string());
    merge("ask.rate > 0").expect_error(2, "they differ in their warm-up");
}
