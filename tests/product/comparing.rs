//! `sockbot compare`, on runs against mocks in virtual time.

use std::sync::atomic::{AtomicU64, Ordering};

use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::{Value as Json, json};

use crate::support::program::{Finished, Workspace};

/// 40 ms, and then an exponential wait of 10 ms on average.
const DELAY: &str = "(0.04 - 0.01 * math.log(1 - math.random()))";
const ASK: &str = "bot:time('ask', function() bot:send('Ask', {}) bot:expect('Answer', { timeout = 600 }) end)";

struct Mock(Workspace);

impl Mock {
    /// Its bots ask again as soon as they are answered.
    fn new() -> Mock {
        Mock::with_bot(&format!("while true do {ASK} end"))
    }

    fn with_bot(body: &str) -> Mock {
        let workspace = Workspace::new();
        workspace.write("game/protocol.toml", "[framing]\nid = 'u8'\nlength = 'u8'");
        workspace.write("game/packets.wire", "client packet Ask = 1 {}\nserver packet Answer = 2 { n: u8 }");
        workspace.write("bot.lua", &format!("return function(bot) bot:connect() {body} end"));
        Mock(workspace)
    }

    /// Writes `NAME.json`. `delay` is the body of a function that gives the seconds to wait, or nil for no answer, and
    /// then the answer's `n`. It can read `elapsed`.
    fn run(&self, name: &str, delay: &str, flags: &str) -> &Mock {
        let server = format!(
            "return function(client)
               local began = client:now()
               local function delay(elapsed) {delay} end
               client:on('Ask', function()
                 local seconds, n = delay(client:now() - began)
                 if seconds then client:sleep(seconds) client:send('Answer', {{ n = n or 0 }}) end
               end)
             end"
        );
        self.0.write(&format!("{name}.lua"), &server);
        let run = self.0.run(&format!("test bot.lua -p game --server {name}.lua --summary {name}.json {flags}"));
        assert!(run.code <= 1, "{run:?}");
        self
    }

    /// A run whose answers take so many times [`DELAY`].
    fn steady(&self, name: &str, factor: f64, flags: &str) -> &Mock {
        self.run(name, &format!("return {factor} * {DELAY}"), flags)
    }

    fn edit(&self, from: &str, to: &str, change: impl FnOnce(&mut Json)) -> &Mock {
        let mut summary = self.0.json(&format!("{from}.json"));
        change(&mut summary);
        self.0.write(&format!("{to}.json"), &summary.to_string());
        self
    }

    fn compare(&self, base: &str, new: &str, flags: &str) -> Finished {
        self.0.run(&format!("compare {base}.json {new}.json {flags}"))
    }
}

#[track_caller]
fn assert_says(finished: &Finished, text: &str) {
    assert!(finished.stdout.contains(text), "no `{text}` in:\n{}", finished.stdout);
}

/// The last column of the row that begins so.
#[track_caller]
fn result_of<'a>(finished: &'a Finished, row: &str) -> &'a str {
    let line = finished.stdout.lines().find(|line| line.starts_with(&format!("{row}  ")));
    line.unwrap_or_else(|| panic!("no row `{row}` in:\n{}", finished.stdout)).rsplit("  ").next().unwrap()
}

#[track_caller]
fn assert_nothing_is_better(finished: &Finished) {
    assert!(!finished.stdout.contains("  better\n"), "{}", finished.stdout);
}

/// How many of the numbers below `end` it holds for. Two threads share the work.
fn count_below(end: u64, holds: impl Fn(u64) -> bool + Sync) -> usize {
    let next = AtomicU64::new(0);
    let work = || {
        (0..).map(|_| next.fetch_add(1, Ordering::Relaxed)).take_while(|&it| it < end).filter(|&it| holds(it)).count()
    };
    std::thread::scope(|scope| {
        let helper = scope.spawn(work);
        work() + helper.join().unwrap()
    })
}

#[test]
fn of_a_hundred_like_pairs_at_most_two_regress_and_a_fifth_slower_is_found() {
    let mock = Mock::new();
    let flags = |seed: u64| format!("-n 3 -d 4s --seed {seed}");
    // Each like run is the new one of one pair and the base of the next, which saves a third of the runs.
    count_below(101, |index| {
        mock.steady(&format!("like{index}"), 1.0, &flags(index));
        true
    });
    let false_alarms =
        count_below(100, |index| mock.compare(&format!("like{index}"), &format!("like{}", index + 1), "").code != 0);
    let found = count_below(100, |index| {
        let slow = format!("slow{index}");
        let compared = mock.steady(&slow, 1.2, &flags(1000 + index)).compare(&format!("like{index}"), &slow, "");
        compared.code == 1 && ["ask p50", "ask avg"].iter().any(|row| result_of(&compared, row) == "WORSE")
    });
    let p99 = |index: u64| mock.0.json(&format!("like{index}.json"))["timings"]["ask"]["p99_ms"].as_f64().unwrap();
    let naive_alarms = count_below(100, |index| p99(index + 1) > 1.1 * p99(index));
    println!("{false_alarms} false alarms, {naive_alarms} by the tolerance alone; {found} slowdowns found");
    assert!(naive_alarms >= 10, "the mock is too steady to test anything: {naive_alarms}");
    assert!(false_alarms <= 2 && found >= 98, "{false_alarms} false alarms, {found} slowdowns found");
}

#[test]
fn the_tolerance_and_the_floor_decide_what_counts() {
    let mock = Mock::new();
    mock.steady("base", 1.0, "-n 5 -d 12s").steady("slow", 1.2, "-n 5 -d 12s --seed 2");
    let slower = mock.compare("base", "slow", "").expect(1);
    assert_eq!([result_of(&slower, "ask p50"), result_of(&slower, "ask rate")], ["WORSE"; 2]);
    assert_says(&mock.compare("base", "slow", "--tolerance 40%").expect(0), "\nNO REGRESSION\n");
    assert_eq!(result_of(&mock.compare("base", "slow", "--floor 15ms"), "ask p50"), "no worse");
    assert_eq!(result_of(&mock.compare("slow", "base", "").expect(0), "ask p50"), "better");
    mock.compare("base", "slow", "--tolerance 0.1").expect_error(2, "such as 10%");

    mock.edit("slow", "late", |it| it["generator"]["lag"]["histogram"] = json!([[30_000, 100]]));
    assert_eq!(result_of(&mock.compare("base", "late", ""), "ask p50"), "too little to tell");
}

#[test]
fn a_burst_is_noise_but_a_long_spell_is_not_and_neither_hides_a_slowdown() {
    let mock = Mock::with_bot(&format!("while true do {ASK} bot:sleep(0.3) end"));
    let with_spell = |name: &str, factor: f64, seconds: u32| {
        let spell = format!("(elapsed >= 10 and elapsed < 10 + {seconds}) and 8 or 1");
        mock.run(name, &format!("return {factor} * {DELAY} * ({spell})"), &format!("-n 15 -d 24s --seed {seconds}"));
    };
    with_spell("base", 1.0, 0);
    with_spell("burst", 1.0, 2);
    with_spell("spell", 1.0, 9);
    with_spell("slow", 1.2, 1);
    let p99 = |name: &str| mock.0.json(name)["timings"]["ask"]["p99_ms"].as_f64().unwrap();
    assert!(p99("burst.json") > 3.0 * p99("base.json"));
    let burst = mock.compare("base", "burst", "").expect(0);
    assert_eq!(result_of(&burst, "ask p99"), "too little to tell");
    assert_says(&burst, "\nTOO LITTLE TO TELL\n");
    assert_says(&burst, "which may be a burst");
    assert_eq!(result_of(&mock.compare("base", "spell", "").expect(1), "ask slow for"), "WORSE");
    assert_eq!(result_of(&mock.compare("base", "slow", "").expect(1), "ask p50"), "WORSE");
}

#[test]
fn a_rise_that_both_runs_have_hides_no_slowdown_and_the_warm_up_is_left_out() {
    let mock = Mock::new();
    let rising = |factor: f64| format!("return {factor} * {DELAY} * (1 + elapsed / 2)");
    mock.run("base", &rising(1.0), "-n 10 -d 12s").run("slow", &rising(1.2), "-n 10 -d 12s --seed 2");
    assert_eq!(result_of(&mock.compare("base", "slow", "").expect(1), "ask avg"), "WORSE");

    let flags = "-n 3 -d 20s --warm-up 10s";
    mock.steady("warm", 1.0, flags).run("cold", &format!("return {DELAY} * (elapsed < 9 and 9 or 1)"), flags);
    assert_says(&mock.compare("warm", "cold", "").expect(0), "\nNO REGRESSION\n");
}

#[test]
fn a_few_samples_are_too_little_unless_the_change_is_gross() {
    let mock = Mock::with_bot(ASK);
    mock.steady("base", 1.0, "-n 20").steady("slow", 1.5, "-n 20 --seed 2").steady("gross", 10.0, "-n 20 --seed 3");
    assert_says(&mock.compare("base", "slow", "").expect(0), "\nTOO LITTLE TO TELL\n");
    assert_eq!(result_of(&mock.compare("base", "gross", "").expect(1), "ask p50"), "WORSE");
    mock.steady("instant", 0.02, "-n 20").steady("paused", 0.3, "-n 20");
    mock.compare("instant", "paused", "").expect(0);
    mock.compare("instant", "paused", "--floor 1ms").expect(1);
}

#[test]
fn a_server_that_is_quick_until_it_dies_is_no_improvement() {
    let mock = Mock::new();
    let flags = "-n 3 -d 12s";
    mock.steady("base", 1.0, flags);
    mock.run("frozen", &format!("return elapsed < 8 and {DELAY} / 2 or nil"), flags);
    mock.run("crashed", &format!("if elapsed < 8 then return {DELAY} / 2 end client:close()"), flags);
    // With this threshold the run itself passes.
    mock.run(
        "allowed",
        &format!("return elapsed < 4 and {DELAY} / 2 or nil"),
        &format!("{flags} --threshold 'ask.unanswered <= 3'"),
    );
    mock.steady("quick", 0.5, flags).edit("quick", "interrupted", |it| it["run"]["interrupted"] = true.into());
    assert_eq!(result_of(&mock.compare("base", "quick", "").expect(0), "ask p50"), "better");
    for (new, reason) in [
        ("frozen", "failed bots went from 0 to 3"),
        ("crashed", "the server dropped every bot"),
        ("allowed", "ask overdue went from 0 to 3"),
        ("interrupted", "the new run is incomplete"),
    ] {
        let compared = mock.compare("base", new, "").expect(1);
        assert_says(&compared, reason);
        assert_nothing_is_better(&compared);
    }
    mock.run("slow_and_frozen", &format!("return elapsed < 8 and {DELAY} or nil"), flags);
    let both_frozen = mock.compare("slow_and_frozen", "frozen", "").expect(0);
    assert_says(&both_frozen, "BUT THE NEW RUN FAILED");
    assert_nothing_is_better(&both_frozen);
}

#[test]
fn failures_checks_and_vanished_timings_count_and_earn_no_praise() {
    let mock = Mock::with_bot(
        "while true do
           local n
           pcall(bot.time, bot, 'ask', function() bot:send('Ask', {}) n = bot:expect('Answer').n assert(n ~= 1) end)
           if n ~= 3 then bot:record('rest', 0.01) bot:check('right', n ~= 2) end
         end",
    );
    let flags = "-n 4 -d 8s --threshold 'ask.failed <= 50%' --threshold 'checks.failed <= 50%'";
    let sometimes =
        |factor: f64, share: f64, n: u8| format!("return {factor} * {DELAY}, math.random() < {share} and {n} or 0");
    mock.steady("base", 1.0, flags);
    for (share, n, row) in
        [(0.1, 1, "ask failed"), (0.1, 2, "right failed"), (1.0, 3, "rest count"), (1.0, 3, "right made")]
    {
        let compared = mock.run("new", &sometimes(0.7, share, n), flags).compare("base", "new", "").expect(1);
        assert_eq!(result_of(&compared, row), "WORSE");
        assert_nothing_is_better(&compared);
    }
    let rare = mock.run("new", &sometimes(0.7, 0.004, 1), flags).compare("base", "new", "").expect(0);
    assert_says(&rare, "TOO LITTLE TO TELL\n  no figure counts as better");
    assert_says(&rare, "which may be chance");

    mock.run("flaky", &sometimes(1.0, 0.05, 1), flags).run(
        "again",
        &sometimes(1.0, 0.05, 1),
        &format!("{flags} --seed 2"),
    );
    mock.compare("flaky", "again", "").expect(0);
    mock.compare("again", "flaky", "").expect(0);
    mock.run("flakier", &sometimes(1.0, 0.2, 1), flags);
    assert_eq!(result_of(&mock.compare("flaky", "flakier", "").expect(1), "ask failed"), "WORSE");
}

#[test]
fn a_gauge_is_judged_in_the_direction_of_its_threshold() {
    let mock = Mock::with_bot(
        "while true do
           bot:send('Ask', {})
           local n = bot:expect('Answer').n
           for _, name in ipairs({ 'tps', 'queue', 'players' }) do bot:gauge(name, n) end
         end",
    );
    let flags = "-d 12s --threshold 'gauges.tps.min > 1' --threshold 'gauges.queue.max < 99'";
    mock.run("base", "return 0.1, math.random(19, 21)", flags).run("new", "return 0.1, math.random(14, 16)", flags);
    let compared = mock.compare("base", "new", "").expect(1);
    assert_eq!(["tps avg", "queue avg"].map(|row| result_of(&compared, row)), ["WORSE", "better"]);
    assert!(result_of(&compared, "players avg").ends_with('%'), "{}", compared.stdout);
}

#[test]
fn other_loads_are_pointed_out_and_their_rates_are_not_judged() {
    let mock = Mock::new();
    mock.steady("base", 1.0, "-n 4 -d 5s");
    for (flags, difference) in [
        ("-n 2 -d 5s", "4 bots, and then 2 bots"),
        ("-n 4 -d 4s", "5 s, and then 4 s"),
        ("-n 4 -d 5s --warm-up 1s", "a warm-up of 0 s, and then a warm-up of 1 s"),
        ("-n 4 -d 5s --set a=1", "scripts, weights or vars"),
    ] {
        let compared = mock.steady("new", 0.5, flags).compare("base", "new", "").expect(0);
        assert_says(&compared, "BUT THE LOADS DIFFER");
        assert_says(&compared, difference);
        assert_eq!(result_of(&compared, "ask rate"), "not judged");
        assert_nothing_is_better(&compared);
    }
}

#[test]
fn another_think_time_is_another_load() {
    let mock = Mock::with_bot(&format!("while true do {ASK} bot:think() end"));
    mock.steady("base", 1.0, "-n 5 -d 10s");
    mock.0.write("slow.toml", "protocol = 'game'\nthink = '5s'\n[[behaviours]]\nscript = 'bot.lua'");
    mock.0.run("test slow.toml --server base.lua -n 5 -d 10s --summary new.json").expect(0);
    assert_says(&mock.compare("base", "new", "").expect(0), "the loads differ in their think time");
}

fn with_released_summaries() -> Mock {
    let mock = Mock::new();
    for name in ["whole", "knee", "shard-1", "shard-2"] {
        let path = format!("{}/tests/released/summaries/{name}.json", env!("CARGO_MANIFEST_DIR"));
        mock.0.write(&format!("{name}.json"), &std::fs::read_to_string(path).unwrap());
    }
    mock
}

#[test]
fn released_and_merged_summaries_are_read() {
    let mock = with_released_summaries();
    mock.0.run("merge shard-1.json shard-2.json --summary merged.json");
    let compared = mock.compare("whole", "merged", "--report page.html").expect(0);
    assert_says(&compared, "\nask p50                21.3 ms");
    assert_says(&compared, "THE LOADS DIFFER\n  the loads differ: 2 s, and then 3 s\n");
    assert!(!compared.stdout.contains("bots, and then") && !compared.stdout.contains("shards"), "{}", compared.stdout);
    assert_says(&mock.compare("whole", "shard-1", "").expect(0), "a whole run, and then one of 2 shards");
}

#[test]
fn the_knee_must_move_by_two_levels() {
    let mock = with_released_summaries();
    for held in [0, 10, 30, 40, 50] {
        let knee = json!({"held": held, "broke_at": held + 10, "reasons": []});
        mock.edit("knee", &held.to_string(), |it| it["knee"] = knee);
    }
    for (base, new, code, result) in [
        ("50", "30", 1, "WORSE"),
        ("50", "40", 0, "too little to tell"),
        ("50", "50", 0, "no worse"),
        ("30", "50", 0, "better"),
        ("10", "0", 1, "WORSE"),
    ] {
        let compared = mock.compare(base, new, "").expect(code);
        assert_eq!(result_of(&compared, "held"), result, "from {base} to {new}");
        assert_eq!(result_of(&compared, "ask p50") == "not judged", base != new);
    }
}

#[test]
fn a_file_is_read_in_any_unicode_form_or_refused_with_code_2() {
    let mock = with_released_summaries();
    let text = format!("\u{feff}{}\r\n", mock.0.read("whole.json").trim_end());
    let utf16 = |bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
    for bytes in [text.clone().into_bytes(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
        std::fs::write(mock.0.path("saved.json"), bytes).unwrap();
        mock.compare("whole", "saved", "").expect(0);
    }
    for other in ["", "{}", "[1]", "<html>", "{\"format\":2}", "{\"format\":1}", &text[..500], &"[".repeat(100_000)] {
        mock.compare("whole", "whole", "--markdown earlier.md --report earlier.html").expect(0);
        mock.0.write("other.json", other);
        let refused = mock.compare("whole", "other", "--markdown earlier.md --report earlier.html");
        refused.expect_error(2, "other.json is not a summary");
        assert!(!mock.0.path("earlier.md").exists() && !mock.0.path("earlier.html").exists());
    }
    mock.compare("missing", "whole", "").expect_error(2, "cannot read missing.json");
    mock.compare("whole", "knee", "--report ./knee.json").expect_error(2, "is to be compared");
    let unwritten = mock.compare("whole", "whole", "--markdown no/such.md --report page.html");
    assert_says(&unwritten.expect_error(2, "cannot write no/such.md"), "ask p50");
    assert!(mock.0.path("page.html").exists());

    mock.0.run("test missing.lua -p game --summary unstarted.json").expect(2);
    mock.compare("unstarted", "whole", "").expect_error(2, "nothing to compare against");
    assert_says(&mock.compare("whole", "unstarted", "").expect(1), "the run did not start");
}

/// Gives each number a chance of one in twenty to become an extreme one.
fn damage(value: &mut Json, random: &mut fastrand::Rng) {
    match value {
        Json::Array(items) => items.iter_mut().for_each(|it| damage(it, random)),
        Json::Object(fields) => fields.values_mut().for_each(|it| damage(it, random)),
        Json::Number(number) if random.u8(..20) == 0 => {
            let extremes = if number.is_f64() { json!([0.0, -1e300, 1e300]) } else { json!([0, 1, u32::MAX]) };
            *value = extremes[random.usize(..3)].clone();
        }
        _ => {}
    }
}

#[test]
fn impossible_numbers_cause_no_crash() {
    let mock =
        Mock::with_bot(&format!("while true do {ASK} bot:gauge('g', 1) bot:check('c', math.random() < 0.9) end"));
    mock.steady("base", 1.0, "-d 4s --threshold 'gauges.g.max < 2'");
    let read = count_below(40, |seed| {
        let name = format!("damaged{seed}");
        mock.edit("base", &name, |it| damage(it, &mut fastrand::Rng::with_seed(seed)));
        let (base, new) = if seed % 2 == 0 { ("base", &*name) } else { (&*name, "base") };
        let compared = mock.compare(base, new, &format!("--markdown {name}.md --report {name}.html"));
        assert!((0..=2).contains(&compared.code), "seed {seed}: {}", compared.stderr);
        compared.code != 2
    });
    assert!(read >= 25, "only {read} were read");
    mock.edit("base", "huge", |it| it["timings"]["ask"]["histogram"] = json!([[1, u64::MAX], [2, u64::MAX]]));
    mock.compare("base", "huge", "").expect_error(2, "huge.json is damaged");
}

#[test]
fn names_and_messages_stay_text_in_every_form() {
    const NAME: &str = "`a`|b\\|c <img src=x> [d](e) @f #1 **g**\n\n# h\u{1b}[2J";
    let mock = Mock::new();
    mock.steady("plain", 1.0, "-n 3 -d 4s").steady("slow", 2.0, "-n 3 -d 4s");
    for (from, to) in [("plain", "base"), ("slow", "new")] {
        mock.0.write(
            &format!("{to}.json"),
            &mock.0.read(&format!("{from}.json")).replace("\"ask\"", &json!(NAME).to_string()),
        );
    }
    mock.edit("new", "new", |it| {
        it["passed"] = false.into();
        it["problems"] = json!([NAME]);
        it["run"]["label"] = NAME.into();
        it["run"]["target"] = NAME.into();
        it["counters"] = (0..2000).map(|index| (format!("{index}{NAME}"), json!(index))).collect();
    });
    let compared = mock.compare("base", "new", "--markdown c.md --report c.html").expect(1);
    let (markdown, page) = (mock.0.read("c.md"), mock.0.read("c.html"));
    assert!([&compared.stdout, &markdown, &page].iter().all(|form| !form.contains('\u{1b}')));
    assert!(!page.contains("<img") && page.contains("&lt;img"));
    assert!(markdown.len() < 65_536 && markdown.contains("left out, to fit in a comment"));

    let shown = NAME.replace('\n', "\\n").replace('\u{1b}', "\\u{1b}");
    let mut quoted = 0;
    for event in Parser::new_ext(&markdown, Options::all()) {
        match event {
            Event::Code(text) => quoted += usize::from(*text == shown),
            Event::Text(text) | Event::Html(text) => assert!(!text.contains("@f") && !text.contains("<img"), "{text}"),
            Event::InlineHtml(_) | Event::Start(Tag::Link { .. } | Tag::Image { .. }) => panic!("{event:?}"),
            _ => {}
        }
    }
    assert!(quoted >= 8, "the name is whole in only {quoted} places:\n{markdown}");
}
