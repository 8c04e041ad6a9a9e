//! Stands in front of a practice server, and spoils each connection in its own way.

use std::io::Result;
use std::net::SocketAddr;
use std::sync::Arc;

use bot_net::{Dialect, Relay, Relayed};
use bot_packets::{Arg, Codec, Fit, Side, Tape};
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

#[derive(Clone, PartialEq)]
pub enum Spoil {
    Nothing,
    ByteAtATime,
    /// Each of these two comes in place of the login's frame of that number, or of its last one.
    ResetAt(usize),
    SilentAt(usize),
    /// The rest come once the bot is in the world.
    Reset,
    NeverReads,
    /// Each of these two is followed by a close.
    Bytes(Vec<u8>),
    Packets(&'static str, Vec<Vec<u8>>),
    Flood(&'static str, Vec<u8>),
}

#[derive(Clone)]
pub struct Spoiler {
    pub dialect: Arc<Dialect>,
    /// The packet that ends the login.
    pub entry: &'static str,
    pub spoil: Spoil,
    pub frames_seen: usize,
}

impl Spoiler {
    pub fn spawn(self, bot: impl Future<Output = Result<TcpStream>> + 'static, server: SocketAddr) {
        tokio::task::spawn_local(async move { self.pump(bot.await?, TcpStream::connect(server).await?).await });
    }

    async fn pump(mut self, mut bot: TcpStream, mut server: TcpStream) -> Result<()> {
        bot.set_nodelay(true)?;
        let (mut relay, mut up, mut down) = (Relay::between(&self.dialect), vec![0; 4096], vec![0; 4096]);
        loop {
            let (from, read) = tokio::select! {
                count = bot.read(&mut up) => (Side::Client, &up[..count?]),
                count = server.read(&mut down) => (Side::Server, &down[..count?]),
            };
            if read.is_empty() {
                return Ok(());
            }
            relay.feed(from, read);
            while let Some(frame) = relay.next(from).unwrap() {
                if from == Side::Client {
                    relay.pass(frame).unwrap();
                    server.write_all(&relay.outbox(from).take_next()).await?;
                    continue;
                }
                let is_entry = self.dialect.schema().packet(frame.index).name == self.entry;
                match self.spoil {
                    Spoil::ResetAt(number) if is_entry || number == self.frames_seen => return bot.set_zero_linger(),
                    Spoil::SilentAt(number) if is_entry || number == self.frames_seen => return hear_out(bot).await,
                    _ => self.frames_seen += 1,
                }
                self.pass(frame, &mut relay);
                let bytes = relay.outbox(from).take_next();
                for piece in bytes.chunks(if self.spoil == Spoil::ByteAtATime { 1 } else { bytes.len() }) {
                    bot.write_all(piece).await?;
                    tokio::task::yield_now().await;
                }
                if is_entry && !matches!(self.spoil, Spoil::Nothing | Spoil::ByteAtATime) {
                    return self.spoil_play(bot, relay).await;
                }
            }
        }
    }

    fn pass(&self, frame: Relayed, relay: &mut Relay) {
        let (codec, mut tape) = (Codec::new(self.dialect.schema()), Tape::default());
        let def = codec.schema.packet(frame.index);
        let fields = match &*def.name {
            // Deflating all that will stay unread would take long.
            "compress" if self.spoil == Spoil::NeverReads => json!({"threshold": 1 << 20}),
            "SelectedServerDataMessage" => {
                let mut fields =
                    serde_json::to_value(codec.decode(def, &frame.body, &mut tape).unwrap().fields).unwrap();
                let port = if fields["port"].is_null() { &mut fields["ports"][0] } else { &mut fields["port"] };
                let own = self.follow_to(port.as_i64().unwrap() as u16);
                *port = if port.as_i64() < Some(0) { (own as i16).into() } else { own.into() };
                fields
            }
            _ => return relay.pass(frame).unwrap(),
        };
        let mut body = Vec::new();
        codec.encode(def, &Arg::Json(&fields), Fit::Exact, &mut body).unwrap();
        relay.replace(frame, body).unwrap();
    }

    /// Returns a port that leads the same bot's next connection to that one.
    fn follow_to(&self, port: u16) -> u16 {
        let (listener, own) = listen();
        self.clone()
            .spawn(async move { Ok(TcpListener::from_std(listener)?.accept().await?.0) }, (own.ip(), port).into());
        own.port()
    }

    async fn spoil_play(self, mut bot: TcpStream, mut relay: Relay) -> Result<()> {
        let mut frame = |name, body: &[u8]| {
            let id = relay.reader(Side::Server).resolve(Side::Server, name).unwrap().id.unwrap();
            relay.inject(Side::Server, id, body.into()).unwrap();
            relay.outbox(Side::Server).take_next()
        };
        match &self.spoil {
            Spoil::Reset => return bot.set_zero_linger(),
            Spoil::Bytes(bytes) => bot.write_all(bytes).await?,
            Spoil::Packets(name, bodies) => {
                for body in bodies {
                    bot.write_all(&frame(name, body)).await?;
                }
            }
            Spoil::Flood(name, body) => {
                let [first, second] = [(); 2].map(|()| frame(name, body));
                // Without a cipher the bytes repeat, and come faster than any bot can take them.
                let burst = (first == second).then(|| first.repeat(1 + (64 << 10) / first.len()));
                bot.write_all(&[first, second].concat()).await?;
                let (mut from_bot, mut to_bot) = bot.split();
                let flood = async {
                    loop {
                        to_bot.write_all(&burst.clone().unwrap_or_else(|| frame(name, body))).await?;
                        tokio::task::yield_now().await;
                    }
                };
                // It goes on reading, or the bot would rightly take it for dead.
                let mut nowhere = tokio::io::sink();
                return tokio::select! {
                    failed = flood => failed,
                    ended = tokio::io::copy(&mut from_bot, &mut nowhere) => ended.map(drop),
                };
            }
            _ => std::future::pending().await,
        }
        bot.shutdown().await?;
        hear_out(bot).await
    }
}

pub fn listen() -> (std::net::TcpListener, SocketAddr) {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.set_nonblocking(true).and(listener.local_addr()).unwrap();
    (listener, address)
}

async fn hear_out(mut bot: TcpStream) -> Result<()> {
    tokio::io::copy(&mut bot, &mut tokio::io::sink()).await.map(drop)
}
