//! Web back ends: HTTP requests, sign-ins, destinations and further connections.

mod connections;
mod destinations;
mod http;
mod sign_in;

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use crate::support::program::Workspace;

const FRAMING: &str = "[framing]\nlength = 'u16'\nid = 'u8'\n";
const PACKETS: &str = "client packet Ask = 1 { text: text(rest) }\nserver packet Tell = 1 { text: text(rest) }\n";
const ECHO: &str = "function(client) client:on('Ask', function(it) client:send('Tell', it) end) end";

/// A workspace with a protocol in `game/`, and `bot.lua` around that body.
fn game(manifest: &str, body: &str) -> Workspace {
    let workspace = Workspace::new();
    workspace.write("game/protocol.toml", manifest).write("game/packets.wire", PACKETS);
    workspace.write("bot.lua", &format!("return function(bot)\n{body}\nend"));
    workspace
}

#[derive(Debug, Clone)]
struct Request {
    /// Which connection it came on, from 0.
    connection: usize,
    /// Such as `GET /path`.
    line: String,
    /// Each as `name: value`, with the name in lower case.
    headers: Vec<String>,
    body: String,
}

impl Request {
    fn read(connection: usize, stream: &mut BufReader<TcpStream>) -> Option<Request> {
        let mut lines = stream.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
        let line = lines.next()?.trim_end_matches(" HTTP/1.1").into();
        let lower = |line: String| line.split_once(':').map(|(name, value)| format!("{}:{value}", name.to_lowercase()));
        let mut request = Request { connection, line, headers: lines.filter_map(lower).collect(), body: String::new() };
        let length = request.header("content-length").map_or(0, |it| it.parse().unwrap());
        stream.take(length).read_to_string(&mut request.body).ok()?;
        Some(request)
    }

    fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }
}

/// An HTTP server that writes whatever its function gives, and closes the connection if that ends in `CLOSE`.
struct Site {
    address: SocketAddr,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Site {
    fn new(answer: impl Fn(&Request) -> String + Send + Sync + 'static) -> Site {
        Site::on("127.0.0.1", answer)
    }

    /// Only Linux has more loopback addresses than one without being told to.
    fn on(host: &str, answer: impl Fn(&Request) -> String + Send + Sync + 'static) -> Site {
        let listener = TcpListener::bind((host, 0)).unwrap();
        let site = Site { address: listener.local_addr().unwrap(), requests: Arc::default() };
        let (requests, answer) = (site.requests.clone(), Arc::new(answer));
        std::thread::spawn(move || {
            for (connection, stream) in listener.incoming().enumerate() {
                let (requests, answer, mut stream) =
                    (requests.clone(), answer.clone(), BufReader::new(stream.unwrap()));
                std::thread::spawn(move || {
                    while let Some(request) = Request::read(connection, &mut stream) {
                        let text = answer(&request);
                        requests.lock().unwrap().push(request);
                        let written = stream.get_mut().write_all(text.trim_end_matches("CLOSE").as_bytes());
                        if written.is_err() || text.ends_with("CLOSE") {
                            break;
                        }
                    }
                });
            }
        });
        site
    }

    fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}

/// Each of `headers` ends its line.
fn answer(status: u16, headers: &str, body: &str) -> String {
    format!("HTTP/1.1 {status} Status\r\n{headers}Content-Length: {}\r\n\r\n{body}", body.len())
}
