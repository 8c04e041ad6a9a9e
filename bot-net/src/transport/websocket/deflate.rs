//! The extension permessage-deflate, of RFC 7692.

use std::cell::RefCell;

use bot_packets::Side;
use flate2::{Compress, Compression, Decompress, FlushCompress, FlushDecompress, Status};

use crate::TransportError;

pub(super) const HEADER: &str = "Sec-WebSocket-Extensions";
/// What browsers offer.
pub(super) const OFFER: &str = "permessage-deflate; client_max_window_bits";
const NAME: &str = "permessage-deflate";
const WIDEST_WINDOW: usize = 1 << 15;
/// Ends every message's stream, and is left out on the way.
const TAIL: [u8; 4] = [0, 0, 0xff, 0xff];

/// What the server's answer to the offer says, by sender.
#[derive(Debug, Clone, Copy)]
pub(super) struct Terms {
    windows: [usize; 2],
    /// A message may refer to the ones before it.
    keeps_context: [bool; 2],
}

/// Whether an item of the header is this extension.
pub(super) fn is_named(extension: &str) -> bool {
    extension.split(';').next().is_some_and(|it| it.trim() == NAME)
}

/// What a server answers to an offer. It keeps no context, so that a client costs it no compressor.
pub(super) fn answer(offer: &str) -> String {
    let mut answer = format!("{NAME}; server_no_context_takeover");
    for parameter in offer.split(';').map(str::trim).filter(|it| it.starts_with("server_max_window_bits")) {
        answer = format!("{answer}; {parameter}");
    }
    answer
}

impl Terms {
    /// Reads whatever any other terms would allow.
    pub const WIDEST: Terms = Terms { windows: [WIDEST_WINDOW; 2], keeps_context: [true; 2] };

    /// `None` for another extension, or for a parameter that has no meaning.
    pub fn parse(extension: &str) -> Option<Terms> {
        let mut terms = Terms::WIDEST;
        for parameter in extension.split(';').skip(1) {
            let (name, value) = parameter.split_once('=').unwrap_or((parameter, ""));
            let (side, name) = name.trim().split_once('_')?;
            let side = Side::BOTH.into_iter().find(|it| it.to_string() == side)? as usize;
            match (name, value.trim().trim_matches('"').parse::<u8>()) {
                ("no_context_takeover", _) => terms.keeps_context[side] = false,
                ("max_window_bits", Ok(bits @ 8..=15)) => terms.windows[side] = 1 << bits,
                _ => return None,
            }
        }
        is_named(extension).then_some(terms)
    }

    /// `None` for a message that must go as it is, which the extension always allows.
    ///
    /// No message refers to an earlier one. That too is always allowed, and lets a thread's connections share one
    /// compressor of some 300 KB.
    pub fn deflate(&self, sender: Side, message: &[u8]) -> Option<Vec<u8>> {
        thread_local! {
            static COMPRESSOR: RefCell<Compress> = RefCell::new(Compress::new(Compression::default(), false));
        }
        // Our compressor could refer further back than a narrowed window reaches.
        let window = self.windows[sender as usize];
        if window < WIDEST_WINDOW && message.len() > window {
            return None;
        }
        // With room for the worst case, one call does it all.
        let mut deflated = Vec::with_capacity(message.len() + message.len() / 4 + 64);
        COMPRESSOR.with_borrow_mut(|compressor| {
            compressor.reset();
            compressor.compress_vec(message, &mut deflated, FlushCompress::Sync).ok()
        })?;
        deflated.truncate(deflated.strip_suffix(&TAIL)?.len());
        Some(deflated)
    }
}

/// Inflates what one side sends.
#[derive(Debug)]
pub(super) struct Inflater {
    keeps_context: bool,
    limit: usize,
    /// Some 45 KB, and so held only from the first compressed message on, and only if later ones can refer to it.
    context: Option<Box<Decompress>>,
}

impl Inflater {
    pub fn new(terms: Terms, sender: Side, limit: usize) -> Inflater {
        Inflater { keeps_context: terms.keeps_context[sender as usize], limit, context: None }
    }

    pub fn inflate(&mut self, mut deflated: Vec<u8>) -> Result<Vec<u8>, TransportError> {
        const DAMAGED: TransportError = TransportError::Malformed("a compressed WebSocket message is damaged");
        deflated.extend(TAIL);
        let mut context = self.context.take().unwrap_or_else(|| Box::new(Decompress::new(false)));
        let start = context.total_in();
        let mut message = Vec::new();
        loop {
            message.reserve_exact((message.len() + 2 * deflated.len()).min(self.limit + 1 - message.len()));
            let rest = &deflated[(context.total_in() - start) as usize..];
            let status = context.decompress_vec(rest, &mut message, FlushDecompress::Sync).map_err(|_| DAMAGED)?;
            if message.len() > self.limit {
                return Err(TransportError::TooLong { limit: self.limit, setting: "max_inflated" });
            } else if status == Status::StreamEnd {
                // The sender has finished its stream, and begins a new one with its next message.
                return Ok(message);
            } else if message.len() < message.capacity() {
                self.context = self.keeps_context.then_some(context);
                return Ok(message);
            }
        }
    }
}
