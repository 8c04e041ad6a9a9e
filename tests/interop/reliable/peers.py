"""A small game on the C libraries of KCP and ENet: `peers.py kcp|enet` serves it, and with a port plays it once."""
import asyncio
import socket
import struct
import sys

import enet
from siokcp.asyncio import create_kcp_connection, create_kcp_server

HOST = "127.0.0.1"
PASSWORD = b"open-sesame"
LOGIN = b"\1\3ann" + bytes([len(PASSWORD)]) + PASSWORD
# It takes many datagrams.
LONG = b"\3" + bytes(range(256)) * 200
PLAYED = [(LOGIN, b"\1\3ann"), (b"\2" + struct.pack(">ii", 3, -4),) * 2, (LONG, LONG)]
BANNED = 77


class Player:
    is_in = False

    def answer(self, message):
        if message[0] == 1:
            name_end = 2 + message[1]
            self.is_in = message[name_end + 1:] == PASSWORD
            return message[:name_end] if self.is_in else b"\4no such password"
        return message if self.is_in else b"\4log in first"


def say(*words):
    print(*words, flush=True)


class KcpPlayer(asyncio.Protocol, Player):
    def connection_made(self, transport):
        self.transport = transport
        transport.connection.nodelay(1, 100, 2, 1)
        say("opened with", transport.connection.conv)

    def data_received(self, message):
        self.transport.write(self.answer(message))
        self.transport.connection.flush()


async def serve_kcp():
    port, _ = await create_kcp_server(asyncio.get_running_loop(), KcpPlayer, (HOST, 0), say, update_policy="lazy")
    port.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4 << 20)
    say("port", port.get_extra_info("sockname")[1])
    await asyncio.sleep(120)


async def play_kcp(port):
    answers = asyncio.Queue()

    class Client(asyncio.Protocol):
        data_received = staticmethod(answers.put_nowait)

    transport, _ = await create_kcp_connection(asyncio.get_running_loop(), Client, 4242, (HOST, port), say)
    transport.connection.nodelay(1, 10, 2, 1)
    for message, expected in PLAYED:
        transport.write(message)
        assert await asyncio.wait_for(answers.get(), 60) == expected
    say("played")


def enet_host(address, peers):
    host = enet.Host(address, peers, 2, 0, 0)
    host.compress_with_range_coder()
    return host


def serve_enet():
    host, players = enet_host(enet.Address(HOST.encode(), 0), 1000), {}
    say("port", host.address.port)
    while True:
        event = host.service(20)
        if event.type == enet.EVENT_TYPE_CONNECT:
            players[event.peer.incomingPeerID] = Player()
            say("opened with", event.data)
        elif event.type == enet.EVENT_TYPE_DISCONNECT:
            say("left with", event.data)
        elif event.type == enet.EVENT_TYPE_RECEIVE and event.packet.data == b"\3cheat":
            event.peer.disconnect(BANNED)
        elif event.type == enet.EVENT_TYPE_RECEIVE:
            flags = event.packet.flags & enet.PACKET_FLAG_RELIABLE
            if event.channelID:
                say("channel", event.channelID, "reliable" if flags else "unreliable")
            answer = players[event.peer.incomingPeerID].answer(event.packet.data)
            event.peer.send(event.channelID, enet.Packet(answer, flags))


def play_enet(port):
    host = enet_host(None, 1)
    peer = host.connect(enet.Address(HOST.encode(), port), 2, 4242)

    def expect(kind):
        while (event := host.service(20)).type == enet.EVENT_TYPE_NONE:
            pass
        assert event.type == kind
        return event

    expect(enet.EVENT_TYPE_CONNECT)
    for message, expected in PLAYED:
        peer.send(0, enet.Packet(message, enet.PACKET_FLAG_RELIABLE))
        assert expect(enet.EVENT_TYPE_RECEIVE).packet.data == expected
    peer.disconnect(5)
    expect(enet.EVENT_TYPE_DISCONNECT)
    say("played")


match sys.argv[1:]:
    case ["kcp"]:
        asyncio.run(serve_kcp())
    case ["kcp", port]:
        asyncio.run(play_kcp(int(port)))
    case ["enet"]:
        serve_enet()
    case ["enet", port]:
        play_enet(int(port))
