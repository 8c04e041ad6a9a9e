//! Runs a stream cipher over input that has not been cut into frames yet.

use bot_packets::Side;

use super::Lane;
use crate::shape::Bound;
use crate::{CipherScope, Dialect, FrameError};

impl Lane {
    /// Where a rule can replace the cipher, this stops at the end of the first frame, since the next may have another.
    #[inline]
    pub(super) fn decipher(&mut self, dialect: &Dialect, from: Side, input: &mut [u8]) -> Result<(), FrameError> {
        let Some(cipher) = self.cipher.as_mut().filter(|it| it.scope() == CipherScope::Stream) else { return Ok(()) };
        while self.deciphered < input.len() {
            let end = match dialect.protocol.manifest.rules.iter().any(|rule| rule.cipher.is_some()) {
                true => least_size(dialect, from, &input[..self.deciphered]).min(input.len()),
                false => input.len(),
            };
            if end <= self.deciphered {
                break;
            }
            cipher.decrypt(&mut input[self.deciphered..end])?;
            self.deciphered = end;
        }
        Ok(())
    }
}

/// Of the frame that begins with `head`. A broken header needs no more bytes to be refused.
fn least_size(dialect: &Dialect, from: Side, head: &[u8]) -> usize {
    let size = match dialect.shape.as_ref().map(|shape| (shape, &shape.bound)) {
        _ if dialect.is_udp() => return usize::MAX,
        Some((shape, Bound::Length(length))) => shape.measure(from, length, head).map(|it| Some(it?.1 as usize)),
        Some((_, Bound::Delimiter(delimiter))) => Ok(head.ends_with(delimiter).then_some(head.len())),
        _ => dialect.framing.measure(from, head).map(|cut| Some(cut?.end)),
    };
    size.map_or(head.len(), |size| size.unwrap_or(head.len() + 1))
}
