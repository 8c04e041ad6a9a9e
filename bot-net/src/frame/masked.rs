//! An id that is only some bits of an integer. The integer is part of the body, so packets declare its other bits.

use bot_packets::Writer;
use bot_packets::schema::Int;

use super::{Id, read_id};
use crate::FrameError;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct MaskedId {
    int: Int,
    mask: u32,
    /// Where the integer starts in the frame, unless it opens the payload.
    in_header: Option<usize>,
    in_body: usize,
}

impl MaskedId {
    /// `spare` has the places of the header's bytes that open the body, the integer's among them.
    pub(super) fn new(whole: Id, mask: u32, spare: &[usize]) -> Result<MaskedId, String> {
        let (int, in_header) = match whole {
            Id::InPayload(int @ Int { order: Some(_), .. }) => (int, None),
            Id::InHeader { int, at } => (int, Some(at)),
            _ => return Err("`framing.id_mask` needs an `id` of fixed width".into()),
        };
        let low_bits = u64::from(mask) >> mask.trailing_zeros();
        if mask == 0 || !(low_bits + 1).is_power_of_two() || u64::from(mask) >> int.bits != 0 {
            return Err(format!("`framing.id_mask` must be one run of bits within the `{int}`, such as 0xf0"));
        }
        let in_body = spare.iter().take_while(|&&at| Some(at) != in_header).count();
        Ok(MaskedId { int, mask, in_header, in_body })
    }

    /// `payload` need only be the start of it.
    pub fn read(self, frame: &[u8], payload: &[u8]) -> Result<u32, FrameError> {
        let (whole, _) = read_id(self.int, self.in_header.map_or(payload, |at| &frame[at..]))?;
        Ok((whole & self.mask) >> self.mask.trailing_zeros())
    }

    pub fn read_from_body(self, body: &[u8]) -> Result<u32, FrameError> {
        MaskedId { in_header: None, ..self }.read(&[], body.get(self.in_body..).unwrap_or_default())
    }

    /// The body with this id in place of whatever those bits held.
    pub fn set_in(self, body: &[u8], id: u32) -> Result<Vec<u8>, FrameError> {
        let shift = self.mask.trailing_zeros();
        if id > self.mask >> shift {
            return Err(FrameError::BadId(id));
        }
        let (whole, width) = read_id(self.int, body.get(self.in_body..).unwrap_or_default())
            .map_err(|_| FrameError::Unwritable("its first fields must hold the integer that the id is part of"))?;
        let mut changed = body[..self.in_body].to_vec();
        Writer::new(&mut changed).int(self.int, (whole & !self.mask | id << shift).into());
        changed.extend_from_slice(&body[self.in_body + width..]);
        Ok(changed)
    }
}
