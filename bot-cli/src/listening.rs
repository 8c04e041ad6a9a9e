//! What the commands that listen share.

use bot_core::{Server, SetupError, Target};

use crate::live::Interrupts;
use crate::scenario::values::Span;
use crate::{Error, Exit, console};

/// Reads an address to listen on. It is loopback unless a host is named.
pub async fn address(text: &str, default_port: Option<u16>) -> Result<Target, Error> {
    let port = text.strip_prefix(':').unwrap_or(text).parse::<u16>();
    let target = Target::parse(&port.map_or(text.into(), |port| format!("127.0.0.1:{port}")), default_port)?;
    Ok(target.resolved().await.map_err(|failure| SetupError::Target(failure.message))?)
}

/// Lets a server or a proxy run, then prints what it counted.
pub async fn until_stopped(server: Server, mut interrupts: Interrupts, duration: Option<Span>) -> Result<Exit, Error> {
    let exit = tokio::select! {
        () = interrupts.next() => Exit::Interrupted,
        () = server.stopped() => Exit::Success,
        () = tokio::time::sleep(duration.unwrap_or_default().0), if duration.is_some() => Exit::Success,
    };
    let metrics =
        interrupts.or_exit(tokio::task::spawn_blocking(|| server.stop())).await.map_err(std::io::Error::other)??;
    let counters: String = metrics.counters.iter().map(|(name, count)| format!(", {name} {count}")).collect();
    console::print(&bot_core::text::printable(&format!("connections {}{counters}", metrics.bots.started)));
    Ok(exit)
}
