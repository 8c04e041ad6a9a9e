//! The signatures of the last lines that a bot has seen. Each line that it signs vouches for them.

use std::collections::VecDeque;

const WINDOW: usize = 20;

#[derive(Default)]
pub(super) struct LastSeen {
    /// The oldest first.
    signatures: VecDeque<Box<[u8]>>,
}

impl LastSeen {
    /// Returns whether it counts. The server skips a signature that is the same as the one before.
    pub fn add(&mut self, signature: &[u8]) -> bool {
        if self.signatures.back().is_some_and(|last| **last == *signature) {
            return false;
        }
        if self.signatures.len() == WINDOW {
            self.signatures.pop_front();
        }
        self.signatures.push_back(signature.into());
        true
    }

    pub fn signatures(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        self.signatures.iter().map(|signature| &**signature)
    }

    /// A bit for each filled place of the window, whose last place has the newest line.
    pub fn acknowledged(&self) -> [u8; 3] {
        let filled = self.signatures.len();
        let bits = ((1u32 << filled) - 1) << (WINDOW - filled);
        let [low, middle, high, _] = bits.to_le_bytes();
        [low, middle, high]
    }

    /// It is never zero, which would tell the server not to compare.
    pub fn checksum(&self) -> u8 {
        java_hash(self.signatures().map(|signature| java_hash(signature.iter().copied()))).max(1)
    }
}

/// The low byte of Java's `Arrays.hashCode`, which depends only on the low bytes of the values.
fn java_hash(values: impl Iterator<Item = u8>) -> u8 {
    values.fold(1, |hash: u8, value| hash.wrapping_mul(31).wrapping_add(value))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_window_fills_from_its_end_and_keeps_the_newest() {
        let mut seen = LastSeen::default();
        assert_eq!(seen.acknowledged(), [0, 0, 0]);
        assert!(seen.add(&[0]));
        assert!(!seen.add(&[0]));
        assert_eq!(seen.acknowledged(), [0, 0, 0x08]);
        for number in 1..=20 {
            seen.add(&[number]);
        }
        assert_eq!(seen.acknowledged(), [0xff, 0xff, 0x0f]);
        assert_eq!(seen.signatures().map(|signature| signature[0]).collect::<Vec<_>>(), Vec::from_iter(1..=20));
    }

    #[test]
    fn a_checksum_of_zero_becomes_one() {
        // For one signature of one byte it is 31 + 31 + that byte.
        for (byte, checksum) in [(0, 62), (193, 255), (194, 1), (196, 2)] {
            let mut seen = LastSeen::default();
            seen.add(&[byte]);
            assert_eq!(seen.checksum(), checksum);
        }
    }
}
