//! A panic fails its own bot and no other, wherever it happens, live and in virtual time.

use std::time::Instant;

use bot_core::metrics::Metrics;
use bot_core::{
    Bot, Doubt, Game, Goal, Handlers, Link, Need, Outcome, Peer, Position, Rehearsal, Role, Routes, Schedule, Script,
    Session, Setup, Swarm, Vars, fields,
};
use bot_packets::Schema;

use super::{in_time, seconds, server, server_script, setup_against, setup_for};

const BOTS: u64 = 3;
const UNLUCKY: u64 = 2;

bot_packets::packets! {
    server Answer = "Answer" {}
}

/// A game whose session panics for one bot, at each place that `place` names.
#[derive(Clone, Copy)]
struct Faulty {
    place: &'static str,
    id: u64,
}

impl Faulty {
    fn pass(&self, place: &str) {
        assert!(self.id != UNLUCKY || !self.place.contains(place), "broken in {}", self.place);
    }
}

impl Game for Faulty {
    fn session(&self) -> Box<dyn Session> {
        Box::new(FaultySession(*self))
    }

    fn routes(&self, schema: &Schema) -> Routes {
        Handlers::<FaultySession>::new(schema).note::<Answer>(Need::Always, |it, _, _| it.0.pass("packet")).finish()
    }
}

struct FaultySession(Faulty);

impl Session for FaultySession {
    fn login(&mut self, link: &mut Link) -> Outcome {
        self.0.id = link.id();
        self.0.pass("login");
        link.emit(bot_core::Event::Joined);
        link.wake_at(link.now());
        Ok(())
    }

    fn timer(&mut self, _: &mut Link) -> Outcome {
        self.0.pass("timer");
        Ok(())
    }

    fn say(&mut self, _: &str, _: &mut Link) -> Outcome {
        self.0.pass("say");
        Ok(())
    }

    fn position(&self) -> Option<Position> {
        None
    }

    fn walk(&mut self, goal: Option<Goal>, _: &mut Link) -> Outcome {
        if goal.is_none() {
            self.0.pass("stop");
        }
        Ok(())
    }

    fn doubt(&self, _: Instant) -> Option<Doubt> {
        self.0.pass("doubt");
        None
    }

    fn leave(&mut self, _: &mut Link) -> Outcome {
        self.0.pass("leave");
        Ok(())
    }
}

impl Drop for FaultySession {
    fn drop(&mut self) {
        self.0.pass("drop");
    }
}

/// Panics as it is dropped.
struct Guard(Faulty);

impl Drop for Guard {
    fn drop(&mut self) {
        self.0.pass("guard");
    }
}

fn behaviour(place: &'static str) -> Role {
    Role::rust(async move |bot: Bot| {
        let fault = Faulty { place, id: bot.id() };
        fault.pass("start");
        let _guard = Guard(fault);
        let _answers = bot.packets_named("Answer")?;
        bot.join().await?;
        bot.world(|_| fault.pass("world"))?;
        bot.store(|_| fault.pass("store"))?;
        bot.sleep(seconds(0.01)).await;
        bot.say("/hello")?;
        bot.send_named("Ask", fields! { n: 1 })?;
        bot.expect_named("Answer", |_| {
            fault.pass("filter");
            true
        })
        .await?;
        bot.count("done", 1);
        Ok(())
    })
}

fn script() -> Role {
    let source = "return function(bot)
      bot:join() bot:sleep(0.01) pcall(bot.say, bot, '/hello') bot:send('Ask', { n = 1 }) bot:expect('Answer')
      bot:count('done')
    end";
    Role::lua(Script::new("a.lua", source).unwrap())
}

fn swarm(mut setup: Setup, place: &'static str, role: Role) -> Swarm {
    setup.game = Some(Box::new(Faulty { place, id: 0 }));
    setup.reconnect = true;
    // The callback is the user's code too.
    setup.notify = Box::new(|_| panic!("broken in notify"));
    Swarm::new(setup, role, Schedule::ramp(BOTS, seconds(0.0), None).unwrap())
}

fn cases() -> Vec<(&'static str, Role)> {
    let of_behaviour = ["start", "world", "store", "filter", "guard"];
    let of_session = ["login", "timer", "packet", "say", "doubt", "leave", "drop", "packet leave drop"];
    let rust = of_behaviour.into_iter().chain(of_session).map(|place| (place, behaviour(place)));
    rust.chain(of_session.map(|place| (place, script()))).collect()
}

fn assert_one_panicked(metrics: &Metrics, place: &str) {
    assert_eq!(metrics.bots.failed, 1, "{place}: {:?}", metrics.failures);
    let group = metrics.failures.get("panic").unwrap_or_else(|| panic!("{place}: {:?}", metrics.failures));
    assert_eq!((&*group.bot, &group.messages[0]), ("bot2", &format!("panicked: broken in {place}")));
    assert!(metrics.counters["done"] >= 2, "{place}");
}

#[tokio::test]
async fn live() {
    let server = server();
    for (place, role) in cases() {
        assert_one_panicked(&in_time(swarm(setup_against(&server), place, role).run()).await.unwrap(), place);
    }
}

#[test]
fn in_virtual_time() {
    for (place, role) in cases() {
        let setup = Box::new(setup_for("127.0.0.1:1"));
        let peer = Peer::Server { setup, script: server_script(), vars: Vars::new() };
        let mut rehearsal = Rehearsal::start(swarm(setup_for("127.0.0.1:1"), place, role), peer).unwrap();
        let sample = rehearsal.advance().unwrap().unwrap();
        assert!(sample.is_last && sample.online == 0, "{place}");
        assert_one_panicked(&sample.metrics, place);
    }
}

#[tokio::test]
async fn a_walk_that_is_dropped_by_the_panic_does_not_call_the_session_again() {
    let server = server();
    let role = Role::rust(async |bot: Bot| {
        bot.join().await?;
        tokio::select! {
            biased;
            outcome = bot.walk_to(Position::default()) => outcome?,
            () = bot.sleep(seconds(0.01)) => bot.say("/hello")?,
        }
        bot.count("done", 1);
        Ok(())
    });
    let metrics = in_time(swarm(setup_against(&server), "say stop", role).run()).await.unwrap();
    assert_one_panicked(&metrics, "say stop");
}
