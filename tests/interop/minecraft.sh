#!/usr/bin/env bash
# minecraft.sh SOCKBOT: checks against flying-squid, minecraft-protocol, mineflayer and its physics. Needs Node.js 20 or later.
set -euo pipefail
export SOCKBOT
SOCKBOT=$(realpath "$1")
cd "$(dirname "$0")"
npm install --silent --no-package-lock --ignore-scripts
# The tests mostly wait for bots that move at a player's pace.
node --test --test-concurrency=5 --test-reporter=spec --test-force-exit minecraft-*.test.js
cargo test --manifest-path ../../Cargo.toml --workspace --locked --lib -- --ignored --nocapture trajectories_match
