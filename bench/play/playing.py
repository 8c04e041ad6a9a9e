"""What the measurements of playing bots share: a server on one core, and a client on the other."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from typing import Callable, Iterator

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent))
from measuring import TOOLS, node_modules

VERSION = "26.1"
PACKAGES = "minecraft-protocol@1.68.0", "prismarine-chunk@1.41.0", "mineflayer@4.39.0", "mineflayer-pathfinder@2.4.5"
# The command for a port and a number of bots.
Client = Callable[[str, str], list]


def azalea(program: str) -> Client:
    """azalea asks for nightly Rust, but builds on stable with unstable features on and its own lock file."""
    folder = TOOLS / "azalea"
    shutil.copytree(HERE / "azalea", folder, dirs_exist_ok=True)
    if not (folder / "Cargo.lock").exists():
        subprocess.run(["cargo", "info", "-q", "azalea@0.16.0"], stdout=subprocess.DEVNULL, check=True)
        home = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"))
        shutil.copyfile(next(home.glob("registry/src/*/azalea-0.16.0*/Cargo.lock")), folder / "Cargo.lock")
    tools = subprocess.check_output(["rustc", "--print", "sysroot"], text=True).strip() + "/bin"
    env = {**os.environ, "RUSTC": f"{tools}/rustc", "RUSTC_BOOTSTRAP": "1", "RUSTUP_TOOLCHAIN": "nightly"}
    subprocess.run([f"{tools}/cargo", "build", "-q", "--release", "--bin", program], cwd=folder, env=env, check=True)
    return lambda port, bots: [folder / "target/release" / program, port, bots]


def sockbot(binary: str, script: Path, *flags: str) -> Client:
    return lambda port, bots: [binary, "run", script, "--protocol", f"minecraft@{VERSION}", "--target", f"127.0.0.1:{port}",
                               "--bots", bots, "--threads", "1", *flags]


@contextmanager
def playing(client: Client, bots: int, server: str, *settings: int,
            stdout: int = subprocess.DEVNULL) -> Iterator[tuple[subprocess.Popen, Callable[[], dict]]]:
    """Gives the client's process, and a function that asks the server what it has seen."""
    env = {**os.environ, "NODE_PATH": node_modules(*PACKAGES)}
    world = subprocess.Popen(["taskset", "-c", "0", "node", HERE / server, VERSION, str(bots), *map(str, settings)],
                             stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1, env=env)
    command = client(world.stdout.readline().strip(), str(bots))
    process = subprocess.Popen(["taskset", "-c", "1", *command], stdin=subprocess.DEVNULL, stdout=stdout,
                               stderr=subprocess.DEVNULL, text=True, env=env)

    def seen() -> dict:
        if process.poll() is not None:
            raise RuntimeError(f"it ended with code {process.returncode}")
        world.stdin.write("\n")
        return json.loads(world.stdout.readline())

    try:
        yield process, seen
    finally:
        for child in (process, world):
            child.kill()
            child.wait()
