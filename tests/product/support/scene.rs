//! One bot on a virtual clock, with the test playing its server.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use bot_core::{Accounts, Role, Script, Setup, Simulation, Target};
use bot_net::recording::{Decoder, Origin, Versions, WireLine};
use bot_net::{Dialect, Inflater, Interest, Tally, Wire};
use bot_packets::{Arg, Fit, Side};
use serde_json::Value as Json;

pub struct Scene {
    pub simulation: Simulation,
    dialect: Arc<Dialect>,
    printed: Arc<Mutex<Vec<String>>>,
    /// The server's end of the bot's newest connection.
    wire: Wire,
    decoder: Decoder,
    /// The connection being read, and how much of it has been.
    read: (usize, usize),
    unclaimed: Vec<Json>,
}

pub struct Stage {
    pub setup: Setup,
}

impl Stage {
    /// `settings` is the game's, in TOML. The bot is `bot1`, with the password `practice`, and its target 127.0.0.1:1.
    pub fn new(protocol: &str, settings: &str) -> Stage {
        Stage::of(bot_core::load_protocol(protocol).unwrap(), settings)
    }

    pub fn of(dialect: Arc<Dialect>, settings: &str) -> Stage {
        let mut setup =
            Setup::new(dialect, Target::parse("127.0.0.1:1", None).unwrap(), &settings.parse().unwrap()).unwrap();
        setup.seed = 1;
        Stage { setup }.account("bot1", "practice")
    }

    pub fn account(mut self, username: &str, password: &str) -> Stage {
        self.setup.accounts = Accounts::Pattern { username: username.into(), password: Some(password.into()) };
        self
    }

    /// `body` is that of the script's `function(bot)`, and starts on line 1 of `test.lua`.
    /// It can require the ready scripts.
    pub fn play(self, body: &str) -> Scene {
        let ready_script =
            |file: &str| std::fs::read_to_string(format!("{}/scripts/{file}", env!("CARGO_MANIFEST_DIR")));
        let script = Script::with_modules("test.lua", format!("return function(bot) {body}\nend"), ready_script);
        self.cast(Role::lua(script.unwrap()))
    }

    pub fn cast(mut self, role: Role) -> Scene {
        let (dialect, printed) = (self.setup.dialect.clone(), Arc::<Mutex<Vec<String>>>::default());
        let lines = printed.clone();
        self.setup.print = Box::new(move |line| lines.lock().unwrap().push(line.into()));
        let simulation = Simulation::start(self.setup, role).unwrap();
        let (wire, decoder) = (Wire::new(dialect.clone()), Decoder::new(Versions::only(dialect.clone())));
        let mut scene = Scene { simulation, dialect, printed, wire, decoder, read: (0, 0), unclaimed: Vec::new() };
        scene.collect();
        scene
    }
}

impl Scene {
    fn decode(&mut self, dir: Side, wire: Vec<u8>) {
        let line = WireLine { origin: Origin { t_ms: None, conn: Some(self.read.0 as u64), dir }, wire };
        let keep = |packet: bot_net::recording::PacketLine| {
            self.unclaimed.extend((dir == Side::Client).then(|| serde_json::to_value(packet).unwrap()))
        };
        // A test may send the bot what no decoder can follow.
        assert!(self.decoder.feed(line, keep).is_ok() || dir == Side::Server);
    }

    fn follow(&mut self, from: Side, mut bytes: Vec<u8>) {
        let schema = self.dialect.schema();
        let (input, all, tally, inflater) =
            (&mut &mut bytes[..], Interest::all(schema), &mut Tally::new(schema), &mut Inflater::default());
        while let Ok(Some(_)) = self.wire.read(from, input, &all, tally, inflater) {}
    }

    /// Reads what the bot has sent.
    fn collect(&mut self) {
        while let Some(connection) = self.simulation.connections.get(self.read.0) {
            let fresh = connection.sent[self.read.1..].to_vec();
            self.read.1 += fresh.len();
            self.follow(Side::Client, fresh.clone());
            self.decode(Side::Client, fresh);
            if self.read.0 + 1 == self.simulation.connections.len() {
                break;
            }
            (self.read, self.wire) = ((self.read.0 + 1, 0), Wire::new(self.dialect.clone()));
        }
    }

    fn deliver(&mut self, bytes: Vec<u8>) -> &mut Self {
        self.simulation.receive(&bytes);
        self.decode(Side::Server, bytes);
        self.collect();
        self
    }

    /// The server's next frames, which the bot must then be given. Fields that are left out are zero.
    pub fn frames(&mut self, packets: &[(&str, Json)]) -> Vec<u8> {
        let mut bytes = Vec::new();
        for (name, fields) in packets {
            self.wire.send(Side::Server, name, &Arg::Json(fields), Fit::Loose, &mut bytes).unwrap();
        }
        bytes
    }

    /// The server sends these packets in one read.
    pub fn send_all(&mut self, packets: &[(&str, Json)]) -> &mut Self {
        let bytes = self.frames(packets);
        self.deliver(bytes)
    }

    pub fn send(&mut self, name: &str, fields: Json) -> &mut Self {
        self.send_all(&[(name, fields)])
    }

    /// The server sends whole frames given in hexadecimal, such as a capture's `wire`.
    pub fn send_wire(&mut self, hex: &str) -> &mut Self {
        let bytes = hex::decode(hex).unwrap();
        self.follow(Side::Server, bytes.clone());
        self.deliver(bytes)
    }

    pub fn wait(&mut self, seconds: f64) -> &mut Self {
        self.simulation.advance(Duration::from_secs_f64(seconds));
        self.collect();
        self
    }

    pub fn close(&mut self) -> &mut Self {
        self.simulation.close();
        self.collect();
        self
    }

    /// The packets that the bot has sent since the last call, as `decode --json` prints them.
    pub fn sent(&mut self) -> Vec<Json> {
        std::mem::take(&mut self.unclaimed)
    }

    /// The names of [`Scene::sent`], with spaces between.
    pub fn sent_names(&mut self) -> String {
        self.sent().iter().map(|packet| packet["name"].as_str().unwrap_or("?")).collect::<Vec<_>>().join(" ")
    }

    /// The lines that the script has printed since the last call.
    pub fn printed(&self) -> Vec<String> {
        std::mem::take(&mut self.printed.lock().unwrap())
    }

    /// As `cause: message`; empty if the bot has not failed.
    pub fn failure(&self) -> String {
        self.simulation.failure().map(|failure| format!("{}: {failure}", failure.cause)).unwrap_or_default()
    }
}
