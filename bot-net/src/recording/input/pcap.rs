//! The two file formats of tcpdump and Wireshark.

use std::collections::BTreeMap;
use std::io::Read;

use pcap_parser::traits::{PcapNGPacketBlock, PcapReaderIterator};
use pcap_parser::{Block, LegacyPcapReader, Linktype, PcapBlockOwned, PcapError, PcapNGReader};

use super::flows::Flows;
use super::segment::Segment;
use super::{InputError, Piece, Sink};

/// Far more than a packet, even one that the network card joined.
const LONGEST_BLOCK: usize = 4 << 20;
const PCAPNG: [u8; 4] = [0x0a, 0x0d, 0x0d, 0x0a];

pub(super) fn recognises(head: &[u8]) -> bool {
    matches!(head, [0xa1, 0xb2, _, _] | [_, _, 0xb2, 0xa1]) || head == PCAPNG
}

#[derive(Clone, Copy)]
struct Interface {
    link: Linktype,
    ticks_per_second: u64,
}

/// The parsers want the file's whole header from their first read, which a pipe may not give.
fn open<'a>(mut source: impl Read + 'a) -> Result<Box<dyn PcapReaderIterator + 'a>, InputError> {
    let mut header = Vec::new();
    (&mut source).take(24).read_to_end(&mut header)?;
    let is_pcapng = header.starts_with(&PCAPNG);
    if let (true, Some(&[a, b, c, d, order])) = (is_pcapng, header.get(4..9)) {
        let length = u32::from_be_bytes(if order == 0x1a { [a, b, c, d] } else { [d, c, b, a] });
        (&mut source).take(u64::from(length).min(LONGEST_BLOCK as u64).saturating_sub(24)).read_to_end(&mut header)?;
    }
    let source = std::io::Cursor::new(header).chain(source);
    let reader = match is_pcapng {
        true => PcapNGReader::new(LONGEST_BLOCK, source).map(|it| Box::new(it) as Box<dyn PcapReaderIterator>),
        false => LegacyPcapReader::new(LONGEST_BLOCK, source).map(|it| Box::new(it) as _),
    };
    reader.map_err(|_| InputError::Invalid(1, "the capture's header is damaged".into()))
}

pub(super) fn read(source: impl Read, flows: &mut Flows, sink: &mut Sink) -> Result<(), InputError> {
    let (mut reader, mut interfaces) = (open(source)?, Vec::new());
    let (mut number, mut first_time, mut left_out) = (0, None, BTreeMap::new());
    loop {
        let (length, block) = match reader.next() {
            Ok(next) => next,
            Err(PcapError::Eof) => break,
            Err(PcapError::UnexpectedEof) => {
                sink(number, Piece::Note("the capture ends in the middle of a packet".into()))?;
                break;
            }
            Err(PcapError::Incomplete(_)) => {
                reader.refill().map_err(|_| InputError::Invalid(number + 1, "the capture cannot be read".into()))?;
                continue;
            }
            Err(_) => return Err(InputError::Invalid(number + 1, "the capture is damaged at this packet".into())),
        };
        if let Some((interface, ticks, frame)) = packet_of(&block, &mut interfaces) {
            number += 1;
            let Interface { link, ticks_per_second } =
                interface.ok_or_else(|| InputError::Invalid(number, "the packet names no known interface".into()))?;
            let micros = (u128::from(ticks) * 1_000_000 / u128::from(ticks_per_second)) as i64;
            let t_ms = micros.saturating_sub(*first_time.get_or_insert(micros)) as f64 / 1000.0;
            match Segment::parse(link, frame) {
                Ok(segment) => segment.map_or(Ok(()), |segment| flows.feed(number, Some(t_ms), segment, sink))?,
                Err(kind) => *left_out.entry(kind).or_insert(0u64) += 1,
            }
        }
        reader.consume_noshift(length);
    }
    for (kind, count) in left_out {
        sink(number, Piece::Note(format!("{count} packets {kind} are left out")))?;
    }
    flows.finish(number, sink)
}

/// A packet's interface, time and bytes. Other blocks update `interfaces`.
fn packet_of<'a>(
    block: &'a PcapBlockOwned,
    interfaces: &mut Vec<Interface>,
) -> Option<(Option<Interface>, u64, &'a [u8])> {
    match block {
        PcapBlockOwned::Legacy(packet) => {
            let interface = interfaces.first().copied();
            let ticks = u64::from(packet.ts_sec) * interface?.ticks_per_second + u64::from(packet.ts_usec);
            return Some((interface, ticks, packet.data));
        }
        PcapBlockOwned::NG(Block::EnhancedPacket(packet)) => {
            let ticks = u64::from(packet.ts_high) << 32 | u64::from(packet.ts_low);
            return Some((interfaces.get(packet.if_id as usize).copied(), ticks, packet.packet_data()));
        }
        PcapBlockOwned::NG(Block::SimplePacket(packet)) => {
            return Some((interfaces.first().copied(), 0, packet.packet_data()));
        }
        PcapBlockOwned::LegacyHeader(header) => {
            let ticks_per_second = if header.is_nanosecond_precision() { 1_000_000_000 } else { 1_000_000 };
            interfaces.push(Interface { link: header.network, ticks_per_second });
        }
        PcapBlockOwned::NG(Block::InterfaceDescription(it)) => {
            interfaces.push(Interface { link: it.linktype, ticks_per_second: it.ts_resolution().unwrap_or(1).max(1) });
        }
        PcapBlockOwned::NG(Block::SectionHeader(_)) => interfaces.clear(),
        PcapBlockOwned::NG(_) => {}
    }
    None
}
