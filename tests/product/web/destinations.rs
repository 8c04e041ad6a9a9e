//! A target, a path and headers for each bot.

use super::{ECHO, FRAMING, Site, answer, game};

const WEBSOCKET: &str = "transport = 'websocket'\nframing.id = 'u8'\n[websocket]\n";

#[test]
fn accounts_fill_the_protocols_path_and_headers() {
    let site = Site::new(|_| answer(401, "", ""));
    let settings = "path = '/{id}?as={name}&token={token}'\nheaders = { X-Who = '{\"a\":1} {token}' }";
    let workspace = game(&format!("{WEBSOCKET}{settings}"), "bot:connect()");
    workspace.write("accounts.csv", "username,token\nann lee,a&b=c\nbob,plain\n");
    let run = format!("run bot.lua -p game --target {}", site.address);
    workspace.run(&format!("{run} --accounts accounts.csv --bots 2")).expect(1);
    let mut asked: Vec<_> =
        site.requests().iter().map(|it| format!("{} {}", it.line, it.header("x-who").unwrap())).collect();
    asked.sort();
    assert_eq!(
        asked,
        [r#"GET /1?as=ann%20lee&token=a%26b%3Dc {"a":1} a&b=c"#, r#"GET /2?as=bob&token=plain {"a":1} plain"#]
    );
    workspace.run(&run).expect_error(2, "a file with a `token` column");
}

#[test]
fn a_script_gives_its_own_target_path_and_headers() {
    let (target, site) = (Site::new(|_| answer(404, "", "")), Site::new(|_| answer(404, "", "")));
    let workspace = game(
        &format!("{WEBSOCKET}path = '/{{unused}}'\nheaders = {{ Origin = 'usual', X-Kept = 'kept' }}"),
        &format!(
            "pcall(bot.connect, bot, {{ target = ':{0}', path = '/own?a=1', headers = {{ origin = 'own' }} }})
             for _, wrong in ipairs({{ {{ path = 'a b' }}, {{ headers = {{ a = '\\n' }} }} }}) do
               print(select(2, pcall(bot.connect, bot, wrong)).cause)
             end",
            site.address.port()
        ),
    );
    let finished = workspace.run(&format!("run bot.lua -p game --target {}", target.address));
    assert!(finished.stdout.starts_with("script\nscript\n"), "{finished:?}");
    let [request] = &site.requests()[..] else { panic!("{:?}", site.requests()) };
    assert_eq!(request.line, "GET /own?a=1");
    assert_eq!([request.header("origin"), request.header("x-kept")], [Some("own"), Some("kept")]);
    assert!(target.requests().is_empty());
}

#[test]
fn connecting_elsewhere_leaves_the_first_server() {
    let workspace = game(
        FRAMING,
        "bot:connect()
         bot:connect { target = ':' .. bot:expect('Tell').text }
         bot:send('Ask', { text = 'moved' })
         print(bot:expect('Tell').text, select(2, pcall(bot.connect, bot, { path = '/' })).message)",
    );
    let lobby = "function(client)
        client:send('Tell', { text = tostring(client.listeners.match.port) })
        client:on_event('disconnect', function() client:check('left', true) end)
      end";
    workspace.write("server.lua", &format!("return {{ main = {lobby}, match = {ECHO} }}"));
    let finished = workspace.run("test bot.lua -p game --server server.lua --summary s.json").expect(0);
    assert!(finished.stdout.starts_with("moved\tonly a WebSocket has a `path`"), "{}", finished.stdout);
    let summary = workspace.json("s.json");
    assert_eq!([&summary["bots"]["online_peak"], &summary["checks"]["server.left"]["passed"]], [1, 1]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_target_on_another_host_needs_leave() {
    let (target, other) = (Site::new(|_| answer(404, "", "")), Site::on("127.0.0.2", |_| answer(404, "", "")));
    let workspace = game(WEBSOCKET, &format!("bot:connect {{ target = '{}' }}", other.address));
    let run = format!("run bot.lua -p game --target {}", target.address);
    workspace.run(&run).expect_error(1, "add `--allow-host 127.0.0.2`");
    assert!(other.requests().is_empty());
    workspace.run(&format!("{run} --allow-host 127.0.0.2")).expect_error(1, "404");
    assert_eq!(other.requests().len(), 1);
}
