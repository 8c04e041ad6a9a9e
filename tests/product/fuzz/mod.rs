//! The fuzz targets. `fuzz/run` gives them to libFuzzer, and `seeded.rs` runs them on a fixed series of inputs.

mod chunk;
mod documents;
mod dofus_client;
mod files;
mod framing;
mod hex_dump;
mod http;
mod layers;
mod metrics_page;
mod packets;
mod protobuf;
mod queries;
mod reliable;
mod schema;
#[cfg(test)]
mod seeded;
mod thresholds;
mod traffic;
mod websocket;

/// Panics if a property does not hold. `None` means that the parser refused the input.
type Check = fn(&[u8]) -> Option<()>;

#[derive(Clone, Copy)]
pub struct Target {
    pub name: &'static str,
    /// Sound inputs to start from.
    pub seeds: fn() -> Vec<Vec<u8>>,
    pub check: Check,
}

pub const TARGETS: &[Target] = &[
    framing::FRAMING,
    layers::LAYERS,
    layers::COMPRESSED,
    schema::SCHEMA,
    packets::PACKETS,
    packets::NBT,
    protobuf::PROTOBUF,
    documents::DOCUMENTS,
    documents::LAYOUTS,
    traffic::PCAP,
    websocket::WEBSOCKET,
    reliable::RELIABLE,
    traffic::RECORDING,
    hex_dump::HEX_DUMP,
    queries::GAMESPY,
    queries::A2S,
    queries::STATUS,
    http::HTTP,
    metrics_page::METRICS_PAGE,
    chunk::CHUNK,
    thresholds::THRESHOLDS,
    files::FILES,
    dofus_client::DOFUS_CLIENT,
];

/// Takes a byte off the input, to choose by.
fn pick<'a, T>(input: &mut &[u8], choices: &'a [T]) -> Option<&'a T> {
    Some(&choices[usize::from(*input.split_off_first()?) % choices.len()])
}

/// A seed: the bytes that [`pick`] takes, then the rest.
fn seed(picks: &[usize], rest: impl AsRef<[u8]>) -> Vec<u8> {
    picks.iter().map(|&it| it as u8).chain(rest.as_ref().iter().copied()).collect()
}

fn unhex(text: &serde_json::Value) -> Option<Vec<u8>> {
    hex::decode(text.as_str()?).ok()
}
