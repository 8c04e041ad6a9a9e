//! `bot:http`.

use std::collections::BTreeSet;

use bot_core::{Bot, HttpRequest, Setup, Vars};

use super::{ECHO, FRAMING, Site, answer, game};

/// What a bot prints that tries each of these requests.
fn outcomes(site: &Site, requests: &str, flags: &str) -> Vec<String> {
    let body = format!(
        "for _, request in ipairs({{ {requests} }}) do
           local ok, it = pcall(bot.http, bot, request)
           print(ok and it.status .. ' ' .. it.body or it.cause .. ' ' .. it.message)
         end"
    );
    let finished = game(FRAMING, &body).run(&format!("run bot.lua -p game --target {} {flags}", site.address));
    finished.expect(0).stdout.lines().take(requests.matches("url").count()).map(String::from).collect()
}

#[test]
fn requests_are_timed_and_each_bot_keeps_a_connection_of_its_own() {
    let site = Site::new(|request| match request.line.as_str() {
        "POST /echo?a=1" => answer(201, "Set-Cookie: a=1\r\nSet-Cookie: b=2\r\n", &request.body),
        _ => answer(404, "", "no"),
    });
    let workspace = game(
        FRAMING,
        "local json = require('sockbot.json')
         local it = bot:http { url = '/echo?a=1', headers = { ['X-Bot'] = bot.id }, json = { big = 1 << 62, none = json.list() } }
         bot:check('lists', it.body == '{\"big\":4611686018427387904,\"none\":[]}' and json.encode(it.json) == it.body)
         bot:check('echoed', it.status == 201 and it.json.big == 1 << 62 and it.headers['set-cookie'] == 'a=1\\nb=2')
         bot:sleep(0.2)
         it = bot:http { method = 'put', url = '/other', name = 'other' }
         bot:check('refused', it.status == 404 and it.body == 'no' and it.json == nil)",
    );
    workspace.run(&format!("run bot.lua -p game --target {} --bots 3 --summary s.json", site.address)).expect(0);
    let summary = workspace.json("s.json");
    assert_eq!([&summary["checks"]["echoed"]["passed"], &summary["checks"]["refused"]["passed"]], [3, 3]);
    assert_eq!([&summary["timings"]["http"]["count"], &summary["timings"]["other"]["failed"]], [3, 3]);
    let (posts, puts): (Vec<_>, Vec<_>) = site.requests().into_iter().partition(|it| it.line.starts_with("POST"));
    assert!(posts.iter().all(|it| it.header("content-type") == Some("application/json")));
    assert!(puts.iter().all(|it| it.line == "PUT /other" && it.header("content-length") == Some("0")));
    assert_eq!(posts.iter().filter_map(|it| it.header("x-bot")).collect::<BTreeSet<_>>(), ["1", "2", "3"].into());
    for requests in [posts, puts] {
        assert_eq!(requests.iter().map(|it| it.connection).collect::<BTreeSet<_>>(), [0, 1, 2].into());
    }
}

#[test]
#[cfg(target_os = "linux")]
fn another_host_needs_leave_even_behind_a_redirect_and_gets_no_credentials() {
    let other =
        Site::on("127.0.0.2", |request| answer(200, "", request.header("authorization").unwrap_or("anonymous")));
    let elsewhere = format!("http://{}/", other.address);
    let requests =
        format!("{{ url = '{elsewhere}' }}, {{ url = '/', headers = {{ Authorization = 'Bearer abcdef' }} }}");
    let site = Site::new(move |_| answer(307, &format!("Location: {elsewhere}\r\n"), ""));
    let refusals = outcomes(&site, &requests, "");
    let is_refusal = |it: &String| it.starts_with("address_refused") && it.contains("add `--allow-host 127.0.0.2`");
    assert!(refusals.len() == 2 && refusals.iter().all(is_refusal), "{refusals:?}");
    assert!(other.requests().is_empty());
    assert_eq!(outcomes(&site, &requests, "--allow-host 127.0.0.2"), ["200 anonymous"; 2]);
}

#[test]
fn a_bad_server_costs_one_request() {
    let site = Site::new(|request| match request.line.as_str() {
        "GET /huge" => answer(200, "", &"x".repeat((4 << 20) + 1)),
        "GET /head" => answer(200, &format!("X: {}\r\n", "x".repeat(1 << 20)), ""),
        "GET /noise" => "\u{1}noise\r\n\r\n".into(),
        "GET /cut" => "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalfCLOSE".into(),
        "GET /slow" => "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf".into(),
        "GET /loop" => answer(301, "Location: /loop\r\n", ""),
        "GET /deep" => answer(200, "", &"[".repeat(100_000)),
        _ => answer(401, "", "who are you?"),
    });
    let requests =
        "{url='/huge'}, {url='/head'}, {url='/noise'}, {url='/cut'}, {url='/slow', timeout=0.5}, {url='/loop'},
        {url='/deep'}, {url='/in?token=abcdef', raise=true}, {url='in'}, {url='/', headers={['a']='b\\r\\nc: d'}}";
    let wanted = [
        "protocol GET /huge: the answer's body is over 4 MiB",
        "protocol GET /head: the answer cannot be read as HTTP",
        "protocol GET /noise: the answer cannot be read as HTTP",
        "closed GET /cut: the connection ended before",
        "timeout GET /slow: no whole answer came within 500ms",
        "protocol GET /loop: the server redirected it more than 5 times",
        "200 [[[",
        "wrong_password GET /in: the server answered 401 who are you?",
        "script GET in: a `url` is a path from `/`",
        "script GET /: `a` is not a valid HTTP header",
    ];
    let outcomes = outcomes(&site, requests, "");
    assert_eq!(outcomes.len(), wanted.len());
    for (outcome, wanted) in outcomes.iter().zip(wanted) {
        assert!(outcome.starts_with(wanted), "{outcome:.200}");
    }
}

#[test]
fn a_token_from_an_answer_stays_out_of_recordings_and_failures() {
    // Servers in .NET often begin their JSON with a byte order mark.
    let site = Site::new(|_| answer(200, "", "\u{feff}{\"user\": {\"accessToken\": \"t0ps3cret\"}}"));
    let workspace = game(
        FRAMING,
        &format!(
            "local token = bot:http {{ url = 'http://{}/' }}.json.user.accessToken
             bot:connect()
             bot:send('Ask', {{ text = 'mine is ' .. token }})
             error(bot:expect('Tell').text)",
            site.address
        ),
    );
    workspace.write("server.lua", &format!("return {ECHO}"));
    let (_server, target) = workspace.serve("server.lua -p game");
    let finished = workspace.run(&format!("run bot.lua -p game --target {target} --record r.jsonl")).expect(1);
    assert!(finished.stderr.contains("mine is *********"), "{}", finished.stderr);
    assert_eq!(workspace.run("decode r.jsonl -p game").expect(0).stdout.matches("mine is *********").count(), 2);
}

#[test]
fn in_a_test_the_server_script_answers_in_virtual_time() {
    let workspace = game(
        FRAMING,
        "local began = bot:now()
         local it = bot:http { url = '/old', json = { name = bot.name } }
         print(it.status, it.json.hello, bot:http { url = '/none' }.status, math.floor((bot:now() - began) * 1000 + 0.5))",
    );
    let server = "return { main = function() end, on_http = function(request)
        if request.path == '/old' then return { status = 307, headers = { Location = '/new?a' } } end
        if request.method == 'POST' and request.path == '/new?a' then return { json = { hello = request.json.name } } end
      end }";
    workspace.write("server.lua", server).write("deaf.lua", "return function() end");
    assert!(
        workspace.run("test bot.lua -p game --server server.lua").expect(0).stdout.starts_with("200\tbot1\t404\t4\n")
    );
    workspace.run("test bot.lua -p game --server deaf.lua").expect_error(1, "has no `on_http`");
    workspace.run("check bot.lua -p game").expect(0);
}

#[tokio::test]
async fn a_rust_behaviour_makes_requests_too() {
    let site = Site::new(|request| answer(200, "", &request.body));
    let workspace = game(FRAMING, "");
    let protocol = workspace.path("game").display().to_string();
    let setup = Setup::resolve(&protocol, &site.address.to_string(), &Vars::new()).await.unwrap();
    let behaviour = async |bot: Bot| {
        let response = bot.http(HttpRequest::new("POST", "/").json(&serde_json::json!([7]))).await?;
        assert_eq!((response.status, response.json()), (200, Some(serde_json::json!([7]))));
        Ok(())
    };
    setup.run_one(behaviour).await.unwrap();
    assert_eq!(site.requests().len(), 1);
}
