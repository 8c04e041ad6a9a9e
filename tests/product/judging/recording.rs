//! `bot:record`, `bot:gauge` and `bot:clock`, and gauges that are set from outside the bots.

use std::io::{Read, Write};
use std::time::{Duration, SystemTime};

use bot_core::metrics::{MAX_NAMES, Metrics};
use bot_core::{Bot, Role, Schedule, Setup, Swarm, Target, Vars};
use serde_json::json;

use super::{scenario, test};

#[test]
fn one_bots_send_is_timed_to_anothers_receipt() {
    let workspace = scenario(
        "bots = 3\nramp = '3s'\nduration = '9s'",
        "bot:on_event('message', function(it) bot:after(0.25, function() bot:record('relay', bot:clock() - it.data) end) end)
        if bot.id == 1 then bot:sleep(5) bot:tell(nil, bot:clock()) end
        bot:sleep(99)",
    );
    test(&workspace, &["relay.count == 2", "relay.p1 > 249ms", "relay.max < 252ms"]).expect(0);
}

#[test]
fn the_clock_is_the_systems_on_every_thread() {
    let workspace = scenario("bots = 4\nthreads = 4", "bot:gauge('clock', bot:clock())");
    let now = || SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs_f64();
    let before = now();
    workspace.run("run s.toml --summary s.json").expect(0);
    let clock = &workspace.json("s.json")["gauges"]["clock"];
    assert_eq!(clock["count"], 4);
    assert!(Some(before) <= clock["min"].as_f64() && clock["max"].as_f64() <= Some(now()), "{clock}");
}

#[test]
fn a_value_that_is_no_measurement_is_an_error() {
    for (call, message) in [
        ("bot:record('a', -0.2)", "not -0.200; if it began on another machine, their clocks differ"),
        ("bot:record('a', 0/0)", "a time must be 0 or more seconds"),
        ("bot:record('a')", "bot:record(name, seconds)"),
        ("bot:gauge('a', 1/0)", "a gauge takes a finite number, not inf"),
        ("bot:gauge('a', {})", "bot:gauge(name, value)"),
    ] {
        let finished = test(&scenario("", call), &[]);
        assert!(finished.code != 0 && finished.stderr.contains(message), "{call}: {finished:?}");
    }
    test(&scenario("", "bot:record('a', -0.0001)"), &["a.max == 0s"]).expect(0);
}

#[test]
fn a_gauge_that_was_never_set_fails_its_rule() {
    let workspace = scenario("", "bot:gauge('depth', 1)");
    let printed = test(&workspace, &["gauges.detph.max < 9"]).expect(1).stdout;
    assert!(printed.contains("`detph` was never set; did you mean `depth`?"), "{printed}");
}

#[test]
fn gauges_stay_within_bounds_and_keep_the_name_in_a_threshold() {
    let body = "for n = 1, 2000 do bot:gauge('a' .. n, 1e308) end bot:gauge('z{zone=\"b\"}', -0.5)";
    let workspace = scenario("", body);
    test(&workspace, &["gauges.z{zone=\"b\"}.avg == -0.5"]).expect(0);
    let summary = workspace.json("s.json");
    assert!(summary["gauges"].as_object().unwrap().len() <= MAX_NAMES + 2);
    let point = summary["timeline"]["points"].as_object().unwrap().values().next().unwrap();
    assert_eq!(point["gauges"].as_object().unwrap().len(), 32);
    assert_eq!(point["gauges"]["z{zone=\"b\"}"], json!({"count": 1, "min": -0.5, "max": -0.5, "avg": -0.5}));
    workspace.run("merge s.json").expect(0);
}

#[test]
fn a_label_is_shown_as_text() {
    let workspace = scenario("label = \"<b> \\u001b[2J\"", "");
    let printed = workspace.run("test s.toml --junit j.xml").expect(0).stdout;
    assert!(printed.contains("\nLabel     <b> ") && !printed.contains('\x1b'), "{printed}");
    assert!(workspace.read("j.xml").contains("<property name=\"label\" value=\"&lt;b&gt; "));
    assert!(workspace.run("test s.toml --label other").expect(0).stdout.contains("\nLabel     other\n"));
}

#[test]
fn prometheus_shows_gauges_and_the_warm_ups_timings() {
    let workspace = scenario("bots = 2", "bot:gauge('depth', 1.5) bot:record('ask', 1) bot:sleep(999)");
    let mut run = workspace.start("run s.toml --warm-up 1h --prometheus 0");
    let address = run.line_with("http://").split('/').nth(2).unwrap().to_owned();
    run.line_with("2 started");
    let mut scrape = std::net::TcpStream::connect(address).unwrap();
    let mut page = String::new();
    scrape.write_all(b"GET /metrics HTTP/1.1\r\nHost: x\r\n\r\n").unwrap();
    scrape.read_to_string(&mut page).unwrap();
    for line in ["sockbot_reading{name=\"depth\"} 1.5", "sockbot_timing_seconds_count{name=\"ask\"} 2"] {
        assert!(page.lines().any(|it| it == line), "{page}");
    }
}

#[tokio::test]
async fn a_rust_program_sets_gauges_in_its_bots_and_beside_them() {
    let dialect = bot_core::load_protocol("minecraft@1.8").unwrap();
    let setup = Setup::new(dialect, Target::parse("127.0.0.1:1", None).unwrap(), &Vars::new()).unwrap();
    let role = Role::rust(async |bot: Bot| {
        bot.gauge("depth", bot.id() as f64);
        bot.gauge("depth", f64::NAN);
        Ok(())
    });
    let mut swarm = Swarm::new(setup, role, Schedule::ramp(3, Duration::ZERO, None).unwrap());
    let rules = ["gauges.depth.avg == 4", "gauges.depth.avg{behaviour=1} == 2"];
    let criteria = swarm.set_thresholds(rules.map(|rule| rule.parse().unwrap()).into()).unwrap();
    let mut run = swarm.start().unwrap();
    run.gauges().set("depth", 10.0);
    let mut total = Metrics::default();
    while let Some(sample) = run.next().await.unwrap() {
        total.add(&sample.metrics);
    }
    assert_eq!(criteria.judge(&total, 0).problems, Vec::<String>::new());
}
