//! Valve's server queries, A2S. They report state only; nobody joins through them.

pub(super) mod answers;

use std::cell::Cell;
use std::future::poll_fn;
use std::net::SocketAddr;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use answers::{Answer, Answers};
use bot_net::{Dialect, MAX_DATAGRAM, Outbox, Socket, Wire};
use bot_packets::{Fit, Side, fields};
use serde_json::Value as Json;
use tokio::time::{Instant, timeout_at};

use crate::query::{Deadline, Kind, Status, ask_over_udp, milliseconds_since};
use crate::{Failure, Outcome};

pub(super) const QUERY: Kind = Kind {
    name: "a2s",
    dialect: || &DIALECT,
    ask: |target, deadline| Box::pin(ask_over_udp(target, deadline, exchange)),
};

static DIALECT: LazyLock<Arc<Dialect>> = LazyLock::new(|| Dialect::load("a2s").expect("it is built in"));

const NO_CHALLENGE: [u8; 4] = [0xff; 4];
/// Many servers keep their players or rules to themselves. Each is awaited this much longer than the information took.
const LIST_PATIENCE: Duration = Duration::from_millis(500);
/// A server that challenges every request is then asked no faster than a silent one.
const MOST_CHALLENGES: u8 = 4;

struct Asker<'a> {
    address: SocketAddr,
    socket: Socket,
    outbox: Outbox,
    answers: Answers,
    challenge: Option<Vec<u8>>,
    /// The first round trip.
    latency_ms: Option<f64>,
    missing: &'a Cell<&'static str>,
}

async fn exchange(address: SocketAddr, deadline: Deadline, missing: &Cell<&'static str>) -> Outcome<Status> {
    let socket =
        Socket::open(&DIALECT, "", &[address], None).await.map_err(|error| Failure::dialing(address, &error))?;
    let outbox = Outbox::default();
    let answers = Answers::default();
    let mut asker = Asker { address, socket, outbox, answers, challenge: None, latency_ms: None, missing };
    let began = Instant::now();
    let info = asker.ask("AskInfo", &["Info", "OldInfo"], deadline.first_retry()).await?;
    let patience = (began.elapsed() + LIST_PATIENCE).min(deadline.left() / 3);
    let players = asker.ask_for_rows("AskPlayers", "Players", patience).await;
    let rules = asker.ask_for_rows("AskRules", "Rules", patience).await;
    Ok(Status { latency_ms: asker.latency_ms, ..status_of(info.fields, players, rules) })
}

fn status_of(mut info: Json, players: Option<Vec<Json>>, rules: Option<Vec<Json>>) -> Status {
    let text = |fields: &Json, key: &str| fields[key].as_str().map(String::from);
    let names = players.iter().flatten().filter_map(|row| text(row, "name"));
    let player_names = names.filter(|name| !name.is_empty()).collect();
    let rule = |row: Json| Some((text(&row, "name")?, row["value"].clone()));
    info["player_rows"] = players.into();
    info["rules"] = rules.map(|rows| Json::Object(rows.into_iter().filter_map(rule).collect())).into();
    Status {
        name: text(&info, "name"),
        map: text(&info, "map"),
        version: text(&info, "version"),
        players: info["players"].as_i64(),
        max_players: info["max_players"].as_i64(),
        player_names,
        raw: info,
        ..Status::default()
    }
}

impl Asker<'_> {
    async fn ask_for_rows(&mut self, request: &str, wanted: &str, patience: Duration) -> Option<Vec<Json>> {
        let mut answer = tokio::time::timeout(patience, self.ask(request, &[wanted], patience / 3)).await.ok()?.ok()?;
        answer.fields["rows"].as_array_mut().map(std::mem::take)
    }

    /// Asks until one of the `wanted` packets comes: at once after a challenge, and ever more slowly in silence.
    async fn ask(&mut self, request: &str, wanted: &[&str], mut patience: Duration) -> Outcome<Answer> {
        let mut challenges = 0;
        loop {
            self.send(request).await?;
            let sent = Instant::now();
            while let Ok(answer) = timeout_at(sent + patience, self.receive()).await {
                let answer = answer?;
                self.latency_ms.get_or_insert_with(|| milliseconds_since(sent));
                if wanted.contains(&answer.name) {
                    return Ok(answer);
                } else if answer.name == "Challenge" {
                    self.missing.set("a challenge came, but no answer");
                    self.challenge = Some(answer.body[..NO_CHALLENGE.len()].into());
                    if challenges < MOST_CHALLENGES {
                        challenges += 1;
                        break;
                    }
                }
            }
            patience = patience.mul_f32(1.5);
        }
    }

    async fn send(&mut self, request: &str) -> Outcome {
        let mut wire = Wire::new(DIALECT.clone());
        let out = &mut self.outbox.bytes;
        let challenge: &[u8] = self.challenge.as_deref().unwrap_or(&NO_CHALLENGE);
        // Servers from before 2020 know no challenge in this request.
        if request == "AskInfo" && self.challenge.is_none() {
            wire.send(Side::Client, request, &fields! {}, Fit::Exact, out)?;
        } else {
            wire.send(Side::Client, request, &fields! { challenge: challenge }, Fit::Exact, out)?;
        }
        self.outbox.end_frame(&DIALECT);
        poll_fn(|cx| self.socket.poll_flush(cx, &mut self.outbox)).await;
        Ok(())
    }

    async fn receive(&mut self) -> Outcome<Answer> {
        loop {
            // The buffer is on the stack of one poll, so that thousands of waiting queries do not each hold one.
            let read = poll_fn(|cx| {
                let mut buffer = [0; MAX_DATAGRAM];
                self.socket.poll_read(cx, &mut buffer).map_ok(|count| self.answers.add(&buffer[..count]))
            });
            match read.await.map_err(|error| Failure::dialing(self.address, &error))? {
                Ok(answer) => return Ok(answer),
                Err(instead) => self.missing.set(instead),
            }
        }
    }
}
