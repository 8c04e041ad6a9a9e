//! The Rust API, as a library's user sees it.

mod alone;
mod panics;
mod verbs;
mod waits;

use std::sync::Arc;
use std::time::Duration;

use bot_core::{Script, Server, Setup, Target, Vars};
use bot_net::Dialect;

use crate::support::program::Workspace;
use crate::support::scene::Stage;

/// It answers each question with its double, but hangs up on 0.
const SERVER: &str = "return function(client)
  client:on('Ask', function(ask) if ask.n == 0 then client:quit() else client:send('Answer', { n = ask.n * 2 }) end end)
end";

pub fn seconds(count: f64) -> Duration {
    Duration::from_secs_f64(count)
}

/// A protocol that exists only at run time.
fn dialect() -> Arc<Dialect> {
    let workspace = Workspace::new();
    workspace.write("game/protocol.toml", "[framing]\nid = 'u8'\nlength = 'u8'");
    workspace.write(
        "game/packets.wire",
        "client packet Ask = 1 { n: u8 }\nserver packet Answer = 2 { n: u8 }\nserver packet News = 3 { n: u8 }",
    );
    bot_core::load_protocol(workspace.path("game").to_str().unwrap()).unwrap()
}

fn stage() -> Stage {
    Stage::of(dialect(), "")
}

pub fn setup_for(address: &str) -> Setup {
    Setup::new(dialect(), Target::parse(address, None).unwrap(), &Vars::new()).unwrap()
}

fn server_script() -> Script {
    Script::new("server.lua", SERVER).unwrap()
}

fn server() -> Server {
    let mut setup = setup_for("127.0.0.1:1");
    setup.target = "127.0.0.1:0".parse::<std::net::SocketAddr>().unwrap().into();
    Server::start(setup, server_script(), Vars::new()).unwrap()
}

fn setup_against(server: &Server) -> Setup {
    setup_for(&server.address().to_string())
}

/// Turns a run that hangs into a failed test.
pub async fn in_time<T>(run: impl Future<Output = T>) -> T {
    tokio::time::timeout(seconds(120.0), run).await.expect("the run hangs")
}
