//! What is checked of a sign-in before any service is asked. `tests/interop` has the rest.

use crate::support::program::Workspace;
use crate::support::scene::Stage;

const SERVERS: [&str; 5] =
    ["microsoft_server", "xbox_user_server", "xbox_xsts_server", "services_server", "session_server"];

#[test]
fn no_service_may_be_reached_in_clear_beyond_loopback() {
    let workspace = Workspace::new();
    workspace.write("bot.lua", "return function(bot) bot:join() end");
    for unsafe_one in SERVERS {
        let host = |server| if server == unsafe_one { "auth.invalid" } else { "127.0.0.1:1" };
        let settings = SERVERS.map(|server| format!("--game {server}=http://{}", host(server))).join(" ");
        let refusal = format!("{unsafe_one} must be an https:// address");
        workspace.run(&format!("test bot.lua -p minecraft {settings}")).expect_error(2, &refusal);
    }
}

#[test]
fn a_copy_of_the_game_gets_the_settings_that_it_lacks() {
    let mut protocol = bot_packets::Protocol::load("minecraft@1.21.4").unwrap();
    protocol.manifest.game.remove("sign_in_folder").unwrap();
    let dialect = bot_net::Dialect::new(protocol, &[]).unwrap();
    let mut scene = Stage::of(dialect, "sign_in_folder = 'nowhere'").play("bot:join()");
    assert_eq!(scene.sent_names(), "set_protocol login_start");
}
