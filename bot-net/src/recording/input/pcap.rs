//! The two file formats of tcpdump and Wireshark.

use std::io::Read;

use pcap_parser::traits::{PcapNGPacketBlock, PcapReaderIterator};
use pcap_parser::{
    Block, InterfaceDescriptionBlock, LegacyPcapReader, Linktype, PcapBlockOwned, PcapError, PcapHeader, PcapNGReader,
};

use super::flows::Flows;
use super::segment::{LeftOut, Segment};
use super::{InputError, Piece, Sink};

/// Far more than a packet, even one that the network card joined.
const LONGEST_BLOCK: usize = 4 << 20;
const PCAPNG: [u8; 4] = [0x0a, 0x0d, 0x0d, 0x0a];
/// The type of the block that held packets in early drafts of pcapng.
const OBSOLETE_PACKET: u32 = 2;

pub(super) fn recognises(head: &[u8]) -> bool {
    matches!(head, [0xa1, 0xb2, _, _] | [_, _, 0xb2, 0xa1]) || head == PCAPNG
}

#[derive(Clone, Copy)]
struct Interface {
    link: Linktype,
    ticks_per_second: u128,
    offset_seconds: i64,
}

impl Interface {
    fn of_pcap(header: &PcapHeader) -> Interface {
        let ticks_per_second = if header.is_nanosecond_precision() { 1_000_000_000 } else { 1_000_000 };
        // The upper bits say whether frames end with a checksum.
        Interface { link: Linktype(header.network.0 & 0xffff), ticks_per_second, offset_seconds: 0 }
    }

    /// The library refuses every binary resolution, and reads the offset as little-endian in any file.
    fn of_pcapng(block: &InterfaceDescriptionBlock, is_big_endian: bool) -> Interface {
        let base = if block.if_tsresol < 0x80 { 10u128 } else { 2 };
        let exponent = block.if_tsresol & 0x7f;
        let offset_seconds = if is_big_endian { block.if_tsoffset.swap_bytes() } else { block.if_tsoffset };
        Interface { link: block.linktype, ticks_per_second: base.saturating_pow(exponent.into()), offset_seconds }
    }

    fn microseconds(self, ticks: u64) -> i128 {
        (u128::from(ticks) * 1_000_000 / self.ticks_per_second) as i128 + i128::from(self.offset_seconds) * 1_000_000
    }
}

/// What the blocks read so far say about the packets that follow.
#[derive(Default)]
struct Section {
    /// `None` outside pcapng.
    is_big_endian: Option<bool>,
    interfaces: Vec<Interface>,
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
    let reader = if is_pcapng {
        PcapNGReader::new(LONGEST_BLOCK, source).map(|it| Box::new(it) as Box<dyn PcapReaderIterator>)
    } else {
        LegacyPcapReader::new(LONGEST_BLOCK, source).map(|it| Box::new(it) as _)
    };
    reader.map_err(|_| InputError::Invalid(1, "the capture's header is damaged".into()))
}

pub(super) fn read(source: impl Read, flows: &mut Flows, sink: &mut Sink) -> Result<(), InputError> {
    let mut reader = open(source)?;
    let mut section = Section::default();
    let mut number = 0;
    let mut first_time = None;
    loop {
        let damaged = || InputError::Invalid(number + 1, "the capture is damaged at this packet".into());
        if section.is_too_short(reader.data()) {
            return Err(damaged());
        }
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
            Err(_) => return Err(damaged()),
        };
        if let Some(Captured { interface, ticks, frame, length }) = section.packet_of(&block) {
            number += 1;
            let interface =
                interface.ok_or_else(|| InputError::Invalid(number, "the packet names no known interface".into()))?;
            let time = ticks.map(|ticks| interface.microseconds(ticks));
            let t_ms = time.map(|time| (time - *first_time.get_or_insert(time)) as f64 / 1000.0);
            let is_cut = frame.len() < length as usize;
            flows.feed(number, t_ms, Segment::parse(interface.link, frame, is_cut), sink)?;
        } else if let PcapBlockOwned::NG(Block::Unknown(unknown)) = &block
            && [OBSOLETE_PACKET, OBSOLETE_PACKET.swap_bytes()].contains(&unknown.block_type)
        {
            number += 1;
            flows.feed(number, None, Err(LeftOut::ObsoleteBlock), sink)?;
        }
        reader.consume_noshift(length);
    }
    flows.finish(number, "packet", sink)
}

/// A packet as its block describes it.
struct Captured<'a> {
    interface: Option<Interface>,
    ticks: Option<u64>,
    frame: &'a [u8],
    /// Of the frame on the wire.
    length: u32,
}

impl Section {
    /// Whether a block states less than its type and two lengths take. The library would overflow on one kind.
    fn is_too_short(&self, block: &[u8]) -> bool {
        matches!(
            (self.is_big_endian, block.get(4..8)),
            (Some(true), Some([0, 0, 0, 0..12])) | (Some(false), Some([0..12, 0, 0, 0]))
        )
    }

    /// The packet that a block holds. Other blocks are taken note of.
    fn packet_of<'a>(&mut self, block: &'a PcapBlockOwned) -> Option<Captured<'a>> {
        let first = self.interfaces.first().copied();
        match block {
            PcapBlockOwned::Legacy(packet) => {
                let ticks = u64::from(packet.ts_sec) * first?.ticks_per_second as u64 + u64::from(packet.ts_usec);
                return Some(Captured {
                    interface: first,
                    ticks: Some(ticks),
                    frame: packet.data,
                    length: packet.origlen,
                });
            }
            PcapBlockOwned::NG(Block::EnhancedPacket(packet)) => {
                let ticks = u64::from(packet.ts_high) << 32 | u64::from(packet.ts_low);
                let interface = self.interfaces.get(packet.if_id as usize).copied();
                return Some(Captured {
                    interface,
                    ticks: Some(ticks),
                    frame: packet.packet_data(),
                    length: packet.origlen,
                });
            }
            PcapBlockOwned::NG(Block::SimplePacket(packet)) => {
                return Some(Captured {
                    interface: first,
                    ticks: None,
                    frame: packet.packet_data(),
                    length: packet.origlen,
                });
            }
            PcapBlockOwned::LegacyHeader(header) => self.interfaces.push(Interface::of_pcap(header)),
            PcapBlockOwned::NG(Block::InterfaceDescription(it)) => {
                self.interfaces.push(Interface::of_pcapng(it, self.is_big_endian == Some(true)));
            }
            PcapBlockOwned::NG(Block::SectionHeader(it)) => {
                *self = Section { is_big_endian: Some(it.big_endian()), interfaces: Vec::new() };
            }
            PcapBlockOwned::NG(_) => {}
        }
        None
    }
}
