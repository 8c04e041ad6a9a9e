"""query.py SOCKBOT: times `sockbot query` on loopback. Needs hyperfine, and what tests/interop/query.sh installs."""

import asyncio
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SOCKBOT = sys.argv[1]
GAMEDIG = f"node {ROOT}/tests/interop/node_modules/gamedig/bin/gamedig.js --givenPortOnly --type"
MCSTATUS = f"{ROOT}/target/mcstatus/bin/mcstatus"
TARGETS, SILENT_EVERY, TIMEOUT, ROUNDS = 1000, 10, 2, 5
STATUS = b'{"version":{"name":"1.21.1","protocol":767},"players":{"max":9,"online":0},"description":"bench"}'


def one_query(kind: str, gamedig_type: str, mcstatus_command: str) -> None:
    """Whole processes, against a practice server."""
    serve = [SOCKBOT, "serve", "--protocol", kind, "--listen", "0", "--duration", "5m"]
    with subprocess.Popen(serve, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = server.stderr.readline().split()[-1]
            commands = {
                "sockbot": f"{SOCKBOT} query {kind} {address} --json",
                "gamedig": f"{GAMEDIG} {gamedig_type} {address}",
                "mcstatus": f"{MCSTATUS} {address} {mcstatus_command}",
            }
            for name, command in commands.items():
                assert "practice server" in subprocess.check_output(command.split(), text=True), name
                with tempfile.NamedTemporaryFile() as export:
                    options = ["-N", "--warmup=3", "--runs=30", "--style=none", f"--export-json={export.name}"]
                    subprocess.run(["hyperfine", *options, command], check=True, stderr=subprocess.DEVNULL)
                    print(f"{kind}, one query, {name}: median {json.load(export)['results'][0]['median'] * 1000:.1f} ms")
        finally:
            server.kill()


class Mock(asyncio.Protocol, asyncio.DatagramProtocol):
    """The least that each kind of server must do."""

    def __init__(self, is_silent: bool):
        self.is_silent = is_silent

    def connection_made(self, transport):
        self.transport = transport

    def data_received(self, data):
        if not self.is_silent:
            is_ping = data.startswith(b"\x09\x01")
            self.transport.write(data if is_ping else bytes([len(STATUS) + 2, 0, len(STATUS)]) + STATUS)

    def datagram_received(self, data, peer):
        if not self.is_silent:
            body = b"12345678\0" if data[2] == 9 else b"splitnum\0\x80\0hostname\0bench\0\0"
            self.transport.sendto(data[2:7] + body, peer)


async def many(kind: str) -> None:
    """Each target has a port of its own. The silent ones take what they are sent and never answer."""
    loop, ports = asyncio.get_running_loop(), []
    silent = [index % SILENT_EVERY == 0 for index in range(TARGETS)]
    for is_silent in silent:
        make = lambda is_silent=is_silent: Mock(is_silent)
        if kind == "minecraft":
            ports.append((await loop.create_server(make, "127.0.0.1", 0)).sockets[0].getsockname()[1])
        else:
            transport, _ = await loop.create_datagram_endpoint(make, ("127.0.0.1", 0))
            ports.append(transport.get_extra_info("sockname")[1])
    command, times = [SOCKBOT, "query", kind, "--json", f"--timeout={TIMEOUT}", "--file=-"], []
    for _ in range(ROUNDS):
        began = time.monotonic()
        process = await asyncio.create_subprocess_exec(*command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        output, _ = await process.communicate("".join(f"127.0.0.1:{port}\n" for port in ports).encode())
        times.append(time.monotonic() - began)
        assert [not json.loads(line)["online"] for line in output.splitlines()] == silent
    print(f"{kind}, {TARGETS} targets, {sum(silent)} silent, {TIMEOUT} s timeout: {min(times):.2f} to {max(times):.2f} s")


resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
one_query("minecraft", "protocol-minecraftvanilla", "status")
one_query("gamespy3", "battlefield2142", "query")
asyncio.run(many("minecraft"))
asyncio.run(many("gamespy3"))
