//! One joined bot with no network, through the Lua and Rust interfaces: `cargo bench --bench bots`.

#[allow(dead_code)]
#[path = "../tests/product/support/scene.rs"]
mod scene;

use std::hint::black_box;
use std::time::{Duration, Instant};

use bot_core::store::Table;
use bot_core::{Behaviour, Bot, Failure, Role, async_trait};
use bot_net::Dialect;
use bot_packets::typed::TypedPacket;
use bot_packets::typed::minecraft::{ServerPacket, client, server};
use bot_packets::{Arg, Protocol};
use criterion::{Bencher, Criterion, Throughput, criterion_group, criterion_main};
use futures::StreamExt;
use scene::{Scene, Stage};
use serde_json::{Value as Json, json};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const CROWDS: [u64; 2] = [100, 1000];
/// The frames of one read, and the packets that a bot sends in one turn.
const BATCH: u64 = 1000;
const TICK: Duration = Duration::from_millis(50);

type Sent = (&'static str, Json);

/// What a game's server sends to let a bot in, to show it somebody, and to move them to one of two places.
struct Game {
    protocol: &'static str,
    settings: &'static str,
    entry: fn() -> Vec<Sent>,
    appear: fn(u64) -> Sent,
    step: fn(u64, u64) -> Sent,
}

const MINECRAFT: Game = Game {
    protocol: "minecraft@26.1",
    settings: "",
    entry: || ["success", "finish_configuration", "login", "position"].map(|name| (name, json!({}))).into(),
    appear: |id| ("spawn_entity", json!({"entityId": id, "x": id})),
    step: |id, place| ("rel_entity_move", json!({"entityId": id, "dX": if place == 0 { 9 } else { -9 }})),
};

const MIR2: Game = Game {
    protocol: "mir2",
    settings: "",
    entry: || {
        vec![
            ("Connected", json!({})),
            ("ClientVersion", json!({"Result": 1})),
            ("LoginSuccess", json!({"Characters": [{"Index": 7}]})),
            ("StartGame", json!({"Result": 4})),
            ("MapInformation", json!({})),
            ("UserInformation", json!({})),
            ("SwitchGroup", json!({})),
        ]
    },
    appear: |id| ("ObjectMonster", json!({"ObjectID": id, "Name": "Deer", "Location": {"X": id}})),
    step: |id, place| ("ObjectWalk", json!({"ObjectID": id, "Location": {"X": id, "Y": place}})),
};

const LINEAGE: Game = Game {
    protocol: "lineage",
    settings: "",
    entry: || {
        vec![
            ("S_INITPACKET", json!({"seed": 5})),
            ("S_SERVERVERSION", json!({})),
            ("S_LOGINRESULT", json!({})),
            ("S_CHARAMOUNT", json!({"count": 1})),
            ("S_CHARLIST", json!({"name": "bot1"})),
            ("S_OWNCHARSTATUS", json!({"object_id": 7, "hp": 9})),
            ("S_MAPID", json!({})),
            ("S_CHARPACK", json!({"object_id": 7})),
        ]
    },
    appear: |id| ("S_CHARPACK", json!({"object_id": id, "name": "Goblin", "x": id})),
    step: |id, place| ("S_MOVEOBJECT", json!({"object_id": id, "x": id, "y": place})),
};

const DOFUS: Game = Game {
    protocol: "dofus@2.10",
    settings: "credentials = 'clear'",
    entry: || {
        vec![
            ("HelloConnectMessage", json!({})),
            ("SelectedServerDataMessage", json!({"address": "127.0.0.1", "port": 1})),
            ("HelloGameMessage", json!({})),
            ("AuthenticationTicketAcceptedMessage", json!({})),
            ("CharacterSelectedSuccessMessage", json!({"infos": {"id": 7}})),
            ("MapComplementaryInformationsDataMessage", json!({"actors": [dofus_actor(7)]})),
        ]
    },
    appear: |id| ("GameRolePlayShowActorMessage", json!({"informations": dofus_actor(id)})),
    step: |id, place| ("GameMapMovementMessage", json!({"actorId": id, "keyMovements": [300, 301 + place]})),
};

fn dofus_actor(id: u64) -> Json {
    let disposition = json!({"_type": "EntityDispositionInformations", "cellId": id % 560});
    json!({"_type": "GameRolePlayActorInformations", "contextualId": id, "disposition": disposition})
}

/// A bot that has joined, with `size` others around it.
struct Crowd {
    scene: Scene,
    steps: Vec<Sent>,
}

impl Crowd {
    fn around(game: &Game, size: u64, cast: impl FnOnce(Stage) -> Scene) -> Crowd {
        let mut scene = cast(Stage::new(game.protocol, game.settings));
        for (name, fields) in (game.entry)().into_iter().chain((100..100 + size).map(game.appear)) {
            scene.send(name, fields);
        }
        assert_eq!(scene.simulation.metrics().bots.joined, 1, "{}", scene.failure());
        Crowd { scene, steps: (0..BATCH).map(|count| (game.step)(100 + count / 2 % size, count % 2)).collect() }
    }

    fn scripted(game: &Game, size: u64, script: &str) -> Crowd {
        Crowd::around(game, size, |stage| stage.play(&format!("{script} bot:join() bot:sleep(1e9)")))
    }

    /// A cipher never gives the same bytes twice, so each read is made afresh, off the clock.
    fn time_reads(&mut self, bench: &mut Bencher) {
        let mut read = |_| {
            let (bytes, began) = (self.scene.frames(&self.steps), Instant::now());
            self.scene.simulation.receive(&bytes);
            began.elapsed()
        };
        bench.iter_custom(|count| (0..count).map(&mut read).sum());
    }

    /// Lets a tick pass, in which the server is heard from and reads what was sent.
    fn time_ticks(&mut self, bench: &mut Bencher) {
        let (heard, simulation) = (self.scene.frames(&self.steps[..1]), &mut self.scene.simulation);
        bench.iter(|| {
            simulation.receive(&heard);
            simulation.advance(TICK);
            simulation.connections[0].sent.clear();
        });
    }
}

/// A bot that has failed would be quick.
impl Drop for Crowd {
    fn drop(&mut self) {
        assert!(!self.scene.simulation.has_ended(), "{}", self.scene.failure());
    }
}

struct Reader<P>(fn(P));

impl<P: TypedPacket + 'static> Reader<P> {
    fn role(self) -> Role {
        Role::rust(self.with_tracking(bot_core::Tracking::Nothing))
    }
}

#[async_trait(?Send)]
impl<P: TypedPacket + 'static> Behaviour for Reader<P> {
    async fn run(&self, bot: Bot) -> Result<(), Failure> {
        bot.join().await?;
        bot.packets().map(self.0).count().await;
        Ok(())
    }
}

fn handler(game: &Game) -> String {
    format!("bot:on('{}', function(packet) last = packet end)", (game.step)(0, 0).0)
}

fn reader(game: &Game) -> String {
    let (name, fields) = (game.step)(0, 0);
    let id = fields.as_object().unwrap().keys().next().unwrap();
    format!("bot:on('{name}', function(packet) last = packet.{id} end)")
}

fn reading(criterion: &mut Criterion) {
    for game in [&MINECRAFT, &DOFUS, &MIR2, &LINEAGE] {
        let mut group = criterion.benchmark_group(format!("read/{}", game.protocol));
        let mut time = |name: &str, mut crowd: Crowd| {
            group.throughput(Throughput::Elements(BATCH)).bench_function(name, |bench| crowd.time_reads(bench));
        };
        time("unwanted", Crowd::scripted(game, 100, ""));
        time("handler", Crowd::scripted(game, 100, &handler(game)));
        time("handler of a field", Crowd::scripted(game, 100, &reader(game)));
        time("event", Crowd::scripted(game, 100, "bot:on_event('move', function(entity) last = entity end)"));
        time(
            "event of two fields",
            Crowd::scripted(game, 100, "bot:on_event('move', function(it) x = it.x + it.y end)"),
        );
        for size in CROWDS {
            time(&format!("tracking {size}"), Crowd::scripted(game, size, "bot:track()"));
        }
        if game.protocol == MINECRAFT.protocol {
            let rust = |role| Crowd::around(game, 100, |stage| stage.cast(role));
            time("Rust struct", rust(Reader::<server::RelEntityMove>(|it| drop(black_box(it))).role()));
            time("Rust enum", rust(Reader::<ServerPacket>(|it| drop(black_box(it))).role()));
        }
    }
}

fn sending(criterion: &mut Criterion) {
    let each_tick = |send: &str| {
        let script = format!(
            "local pages = {{}} for page = 1, 25 do pages[page] = 'page ' .. page end
            bot:join() bot:every(0.05, function() for x = 1, {BATCH} do bot:send({send}) end end)"
        );
        Crowd::scripted(&MINECRAFT, 1, &script)
    };
    const SLOT: client::HeldItemSlot = client::HeldItemSlot { slot_id: 3, tail: None };
    let senders = [
        ("Rust, 1 field", ticking(1, |bot| (0..BATCH).try_for_each(|_| bot.send(&SLOT)))),
        ("Lua, 1 field", each_tick("'held_item_slot', { slotId = 3 }")),
        ("Lua, a position", each_tick("'position_look', { x = x, y = 64, z = 8.5, yaw = 0, pitch = 0, flags = {} }")),
        ("Lua, 25 strings", each_tick("'edit_book', { hand = 0, pages = pages }")),
    ];
    let mut group = criterion.benchmark_group("send");
    for (name, mut crowd) in senders {
        group.throughput(Throughput::Elements(BATCH)).bench_function(name, |bench| crowd.time_ticks(bench));
    }
}

fn looking(criterion: &mut Criterion) {
    for (method, size) in ["nearest", "entities"].into_iter().flat_map(|method| CROWDS.map(|size| (method, size))) {
        let script = format!("bot:join() bot:every(0.05, function() assert(bot:{method}()) end)");
        let mut crowd = Crowd::scripted(&MINECRAFT, size, &script);
        criterion.bench_function(&format!("look/{method} of {size}"), |bench| crowd.time_ticks(bench));
    }
}

/// A bot that does the same from Rust at each tick.
fn ticking(crowd: u64, work: impl Fn(&Bot) -> Result<(), Failure> + Copy + Send + Sync + 'static) -> Crowd {
    let behaviour = move |bot: Bot| async move {
        bot.join().await?;
        loop {
            bot.sleep(TICK).await;
            work(&bot)?;
        }
    };
    Crowd::around(&MINECRAFT, crowd, |stage| stage.cast(Role::rust(behaviour)))
}

fn looking_from_rust(criterion: &mut Criterion) {
    for size in CROWDS {
        let mut crowd = ticking(size, |bot| bot.entities(|_, _| true).map(|all| drop(black_box(all))));
        criterion.bench_function(&format!("look/Rust, entities of {size}"), |bench| crowd.time_ticks(bench));
    }
}

/// Scripts' stores are saved by a timer, so bench/features times those.
fn storing(criterion: &mut Criterion) {
    for rows in [100, 1000] {
        let change = move |store: &mut Table| {
            let changes = store.get("changes").and_then(|it| it.as_i64()).unwrap_or(0);
            store.set("changes", changes + 1);
            for id in (0..rows).filter(|_| changes == 0) {
                let mut row = Table::default();
                row.set("id", id);
                row.set("name", format!("row {id}"));
                store.set(id, row);
            }
        };
        let mut crowd = ticking(1, move |bot| bot.store(change));
        criterion.bench_function(&format!("store/Rust, a change among {rows} rows"), |bench| crowd.time_ticks(bench));
    }
}

/// A bot that sends back each JSON packet that it gets.
fn echoing_json(criterion: &mut Criterion) {
    async fn echo(bot: Bot) -> Result<(), Failure> {
        let mut lists = bot.packets_named("list")?;
        bot.connect().await?;
        while let Some(list) = lists.next().await {
            bot.send_named("list", Arg::Json(list.fields()))?;
        }
        Ok(())
    }
    const SCRIPT: &str = "bot:on('list', function(list) bot:send('list', list) end) bot:connect()";
    let stage = || {
        let manifest = "framing = { length = 'u32', id = 'match' }";
        let protocol = Protocol::from_text(manifest, "packet list { ..json, type == \"list\" }").unwrap();
        Stage::of(Dialect::new(protocol, &[]).unwrap(), "")
    };
    let mut group = criterion.benchmark_group("JSON");
    for records in [10, 100] {
        let items: Json = (0..records).map(|id| json!({"id": id, "name": format!("item {id}")})).collect();
        for (language, scene) in [("Lua", stage().play(SCRIPT)), ("Rust", stage().cast(Role::rust(echo)))] {
            let mut crowd = Crowd { scene, steps: vec![("list", json!({"items": items}))] };
            let name = format!("{language}, {records} records there and back");
            group.bench_function(name, |bench| crowd.time_ticks(bench));
        }
    }
}

/// Each thread has a VM and a bot of its own, as in a swarm.
fn threads(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("threads");
    for threads in [1, 2] {
        let work = |reads: u64, ready: &std::sync::Barrier| {
            let mut crowd = Crowd::scripted(&MINECRAFT, 100, &handler(&MINECRAFT));
            let bytes = crowd.scene.frames(&crowd.steps);
            ready.wait();
            let began = Instant::now();
            (0..reads).for_each(|_| crowd.scene.simulation.receive(&bytes));
            began.elapsed()
        };
        let slowest = |reads| {
            let ready = std::sync::Barrier::new(threads);
            std::thread::scope(|scope| {
                let workers: Vec<_> = (0..threads).map(|_| scope.spawn(|| work(reads, &ready))).collect();
                workers.into_iter().map(|worker| worker.join().unwrap()).max().unwrap()
            })
        };
        group.throughput(Throughput::Elements(BATCH * threads as u64));
        group.bench_function(threads.to_string(), |bench| bench.iter_custom(slowest));
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default().warm_up_time(Duration::from_millis(300)).measurement_time(Duration::from_secs(1));
    targets = reading, sending, looking, looking_from_rust, storing, echoing_json, threads
}
criterion_main!(benches);
