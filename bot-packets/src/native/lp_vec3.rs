//! Minecraft's packed vector: three 15-bit fractions of a shared whole-number scale.

use crate::codec::decode::Decoder;
use crate::codec::encode::{Encoder, out_of_range};
use crate::codec::{Data, Decoded, Encoded, Input, Source, Within, Writer};
use crate::schema::{ByteOrder, Int, RecordId, Sym};

const STEPS: f64 = 32766.0;
const SHIFTS: [u32; 3] = [3, 18, 33];
/// Set when the scale's upper bits follow as a varint.
const WIDE_SCALE: u64 = 4;
const LARGEST: f64 = ((1u64 << 34) - 1) as f64;

const LOW: Int = Int { bits: 16, signed: false, order: Some(ByteOrder::Little) };
const HIGH: Int = Int::big(32, false);
const SCALE: Int = Int { signed: false, ..Int::VARINT };

pub(super) fn decode(decoder: &mut Decoder, key: Sym) -> Decoded {
    let reader = &mut decoder.reader;
    let start = reader.rest();
    let vector = if start.first() == Some(&0) {
        reader.take(1)?;
        [0.0; 3]
    } else {
        let packed = (reader.int(LOW)? | reader.int(HIGH)? << 16) as u64;
        let upper = if packed & WIDE_SCALE == 0 { 0 } else { reader.int(SCALE)? as u64 };
        let scale = (upper << 2 | packed & 3) as f64;
        SHIFTS.map(|shift| (((packed >> shift & 0x7fff) as f64).min(STEPS) * 2.0 / STEPS - 1.0) * scale)
    };
    let mut again = Vec::new();
    pack(&mut Writer::new(&mut again), vector);
    reader.irregular |= again != start[..start.len() - reader.rest().len()];
    decoder.container(key, Data::Record(RecordId::XYZ), |decoder| {
        for (axis, value) in Sym::XYZ.into_iter().zip(vector) {
            decoder.push(axis, Data::F64(value));
        }
        Ok(())
    })
}

pub(super) fn encode(encoder: &mut Encoder, source: &impl Source) -> Encoded {
    encoder.record(RecordId::XYZ, source, |encoder| {
        let mut vector = [0.0; 3];
        let mut used = 0;
        for ((value, axis), name) in vector.iter_mut().zip(Sym::XYZ).zip(["x", "y", "z"]) {
            let member = encoder.member(source, axis);
            *value = encoder.double(&member).map_err(|trail| trail.in_field(name))?;
            used += usize::from(member.input() != Input::Absent);
            if !(-LARGEST..=LARGEST).contains(value) {
                return out_of_range(value, -LARGEST, LARGEST);
            }
        }
        pack(&mut encoder.writer, vector);
        Ok(used)
    })
}

fn pack(writer: &mut Writer, vector: [f64; 3]) {
    let longest = vector.into_iter().map(f64::abs).fold(0.0, f64::max);
    if longest < 1.0 / STEPS {
        return writer.put(&[0]);
    }
    let scale = longest.ceil() as u64;
    let mut packed = if scale > 3 { scale & 3 | WIDE_SCALE } else { scale };
    for (value, shift) in vector.into_iter().zip(SHIFTS) {
        packed |= (((value / scale as f64 * 0.5 + 0.5) * STEPS).round() as u64) << shift;
    }
    writer.int(LOW, packed as i64);
    writer.int(HIGH, (packed >> 16) as i64);
    if scale > 3 {
        writer.int(SCALE, (scale >> 2) as i64);
    }
}
