//! Finds the TCP segment or UDP datagram in a captured frame.

use std::net::{IpAddr, SocketAddr};

use etherparse::{IpNumber, LaxNetSlice, LaxSlicedPacket, LenSource, TransportSlice};
use pcap_parser::Linktype;

pub(super) struct Segment<'a> {
    pub source: SocketAddr,
    pub destination: SocketAddr,
    /// `None` for UDP.
    pub tcp: Option<Tcp>,
    pub payload: &'a [u8],
}

#[derive(Clone, Copy)]
pub(super) struct Tcp {
    pub sequence: u32,
    pub acknowledged: Option<u32>,
    pub syn: bool,
    pub fin: bool,
    pub reset: bool,
    pub push: bool,
}

/// Why a captured packet is left out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum LeftOut {
    OtherLink,
    ObsoleteBlock,
    Damaged,
    OtherProtocol,
    OtherPort,
    Fragment,
    CutShort,
    Empty,
    BeforeStart,
    AfterGap,
    AfterEnd,
}

impl LeftOut {
    /// The words that follow "packets".
    pub fn describe(self, transport: &str) -> String {
        match self {
            LeftOut::OtherLink => "on other links than Ethernet, loopback, Linux cooked and raw IP".into(),
            LeftOut::ObsoleteBlock => "in pcapng's obsolete kind of block".into(),
            LeftOut::Damaged => "whose headers are damaged".into(),
            LeftOut::OtherProtocol => format!("that are not {transport}"),
            LeftOut::OtherPort => "on other ports".into(),
            LeftOut::Fragment => "that are IP fragments".into(),
            LeftOut::CutShort => "that the capture's snapshot length cut short".into(),
            LeftOut::Empty => "that are empty datagrams".into(),
            LeftOut::BeforeStart => "from before the first bytes that were read of their connection".into(),
            LeftOut::AfterGap => "that follow a gap".into(),
            LeftOut::AfterEnd => "that came with or after the end of their connection".into(),
        }
    }
}

fn slice(link: Linktype, frame: &[u8]) -> Result<LaxSlicedPacket<'_>, LeftOut> {
    let after = |header: usize| match frame.get(header..) {
        Some([first, ..]) if !matches!(first >> 4, 4 | 6) => Err(LeftOut::OtherProtocol),
        rest => LaxSlicedPacket::from_ip(rest.unwrap_or_default()).map_err(|_| LeftOut::Damaged),
    };
    let cooked = |kind: usize, header: usize| {
        let kind = u16::from_be_bytes(*frame.get(kind..)?.first_chunk()?);
        Some(LaxSlicedPacket::from_ether_type(kind.into(), frame.get(header..)?))
    };
    let packet = match link {
        Linktype::ETHERNET => LaxSlicedPacket::from_ethernet(frame).ok(),
        Linktype::NULL | Linktype::LOOP => return after(4),
        Linktype::LINUX_SLL => cooked(14, 16),
        Linktype::LINUX_SLL2 => cooked(0, 20),
        Linktype::RAW | Linktype::IPV4 | Linktype::IPV6 => return after(0),
        _ => return Err(LeftOut::OtherLink),
    };
    packet.ok_or(LeftOut::Damaged)
}

/// The link on which these bytes are a whole network packet, if there is one. A dump does not name it.
pub(super) fn link_of(frame: &[u8]) -> Option<Linktype> {
    let links = [Linktype::ETHERNET, Linktype::LINUX_SLL2, Linktype::LINUX_SLL, Linktype::RAW, Linktype::NULL];
    links.into_iter().find(|link| {
        let Ok(packet) = slice(*link, frame) else { return false };
        // Without a link header to name the protocol, the packet's length has to bear it out.
        let header = match *link {
            Linktype::RAW => 0,
            Linktype::NULL => 4,
            _ => return packet.transport.is_some() || is_other_whole_packet(&packet),
        };
        let stated = match &packet.net {
            Some(LaxNetSlice::Ipv4(ip)) => usize::from(ip.header().total_len()),
            Some(LaxNetSlice::Ipv6(ip)) => usize::from(ip.header().payload_length()) + 40,
            _ => return false,
        };
        // Ethernet pads its payload to 46 bytes.
        packet.transport.is_some() && [stated, stated.max(46)].contains(&(frame.len() - header))
    })
}

/// Such as ARP or a fragment.
fn is_other_whole_packet(packet: &LaxSlicedPacket) -> bool {
    packet.net.is_some() && packet.ip_payload().is_none_or(|ip| ip.len_source != LenSource::Slice)
}

impl<'a> Segment<'a> {
    /// `is_cut` is true if the capture says that the frame was longer.
    pub fn parse(link: Linktype, frame: &'a [u8], is_cut: bool) -> Result<Segment<'a>, LeftOut> {
        let unreadable = if is_cut { LeftOut::CutShort } else { LeftOut::Damaged };
        let packet = slice(link, frame).map_err(|why| if why == LeftOut::Damaged { unreadable } else { why })?;
        let (source, destination): (IpAddr, IpAddr) = match &packet.net {
            Some(LaxNetSlice::Ipv4(ip)) => (ip.header().source().into(), ip.header().destination().into()),
            Some(LaxNetSlice::Ipv6(ip)) => (ip.header().source().into(), ip.header().destination().into()),
            None if packet.stop_err.is_some() => return Err(unreadable),
            _ => return Err(LeftOut::OtherProtocol),
        };
        let ip = packet.ip_payload().ok_or(LeftOut::OtherProtocol)?;
        if ip.fragmented {
            return Err(LeftOut::Fragment);
        } else if ![IpNumber::TCP, IpNumber::UDP].contains(&ip.ip_number) {
            return Err(LeftOut::OtherProtocol);
        } else if ip.incomplete || (is_cut && ip.len_source == LenSource::Slice) {
            // Where the network card cuts up segments, their IP length is 0 and only the capture knows the true one.
            return Err(LeftOut::CutShort);
        }
        let (ports, tcp, payload) = match &packet.transport {
            Some(TransportSlice::Udp(udp)) => ((udp.source_port(), udp.destination_port()), None, udp.payload()),
            Some(TransportSlice::Tcp(tcp)) => {
                let header = Tcp {
                    sequence: tcp.sequence_number(),
                    acknowledged: tcp.ack().then(|| tcp.acknowledgment_number()),
                    syn: tcp.syn(),
                    fin: tcp.fin(),
                    reset: tcp.rst(),
                    push: tcp.psh(),
                };
                ((tcp.source_port(), tcp.destination_port()), Some(header), tcp.payload())
            }
            _ => return Err(unreadable),
        };
        Ok(Segment { source: (source, ports.0).into(), destination: (destination, ports.1).into(), tcp, payload })
    }
}
