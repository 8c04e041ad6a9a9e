//! Finds the TCP segment or UDP datagram in a captured frame.

use std::net::{IpAddr, SocketAddr};

use etherparse::{LaxNetSlice, LaxSlicedPacket, TransportSlice};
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
}

impl<'a> Segment<'a> {
    /// `Ok(None)` is traffic of another kind. An error says what kind of packet is left out.
    pub fn parse(link: Linktype, frame: &'a [u8]) -> Result<Option<Segment<'a>>, &'static str> {
        let after = |header: usize| LaxSlicedPacket::from_ip(frame.get(header..)?).ok();
        let cooked = |kind: usize, header: usize| {
            let kind = u16::from_be_bytes(*frame.get(kind..)?.first_chunk()?);
            Some(LaxSlicedPacket::from_ether_type(kind.into(), frame.get(header..)?))
        };
        let packet = match link {
            Linktype::ETHERNET => LaxSlicedPacket::from_ethernet(frame).ok(),
            Linktype::NULL | Linktype::LOOP => after(4),
            Linktype::LINUX_SLL => cooked(14, 16),
            Linktype::LINUX_SLL2 => cooked(0, 20),
            Linktype::RAW | Linktype::IPV4 | Linktype::IPV6 => after(0),
            _ => return Err("on other links than Ethernet, loopback, Linux cooked and raw IP"),
        };
        let Some(packet) = packet else { return Ok(None) };
        if packet.ip_payload().is_some_and(|it| it.fragmented) {
            return Err("that are IP fragments");
        } else if packet.ip_payload().is_some_and(|it| it.incomplete) {
            return Err("that the capture's snapshot length cut short");
        }
        let (source, destination): (IpAddr, IpAddr) = match &packet.net {
            Some(LaxNetSlice::Ipv4(ip)) => (ip.header().source().into(), ip.header().destination().into()),
            Some(LaxNetSlice::Ipv6(ip)) => (ip.header().source().into(), ip.header().destination().into()),
            _ => return Ok(None),
        };
        let (ports, tcp, payload) = match &packet.transport {
            Some(TransportSlice::Udp(udp)) => ((udp.source_port(), udp.destination_port()), None, udp.payload()),
            Some(TransportSlice::Tcp(tcp)) => {
                let (sequence, acknowledged) = (tcp.sequence_number(), tcp.ack().then(|| tcp.acknowledgment_number()));
                let header = Tcp { sequence, acknowledged, syn: tcp.syn(), fin: tcp.fin(), reset: tcp.rst() };
                ((tcp.source_port(), tcp.destination_port()), Some(header), tcp.payload())
            }
            _ => return Ok(None),
        };
        Ok(Some(Segment { source: (source, ports.0).into(), destination: (destination, ports.1).into(), tcp, payload }))
    }
}
