//! Reads what may turn out far larger than it should be, such as a compressed stream.

use std::io::{self, Read};

/// All that `reader` gives, or `None` as soon as that is more than `limit` bytes.
pub(crate) fn read_within(reader: impl Read, limit: usize) -> io::Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    reader.take((limit as u64).saturating_add(1)).read_to_end(&mut bytes)?;
    Ok((bytes.len() <= limit).then_some(bytes))
}

#[test]
fn the_limit_itself_is_allowed_and_an_endless_reader_is_not() {
    assert_eq!(read_within(&b"abc"[..], 3).unwrap(), Some(b"abc".to_vec()));
    assert_eq!(read_within(io::repeat(0), 3).unwrap(), None);
}
