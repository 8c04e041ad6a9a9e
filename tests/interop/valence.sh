#!/usr/bin/env bash
# valence.sh SOCKBOT: clicks a menu on a server that checks every click. Needs Rust, and Node.js 20 or later.
set -euo pipefail
export SOCKBOT MENU_SERVER
SOCKBOT=$(realpath "$1")
cd "$(dirname "$0")"
target=${VALENCE_TARGET_DIR:-$PWD/../../target/valence}
cargo build --quiet --locked --manifest-path valence/Cargo.toml --target-dir "$target"
MENU_SERVER=$target/debug/menu-server
node --test --test-reporter=spec --test-force-exit valence.test.js
