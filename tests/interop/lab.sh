#!/usr/bin/env bash
# lab.sh SOCKBOT: checks the proxy with mineflayer and flying-squid, and `decode` with tshark. Needs Node.js 20 or later,
# and leave to capture on loopback.
set -euo pipefail
export SOCKBOT
SOCKBOT=$(realpath "$1")
cd "$(dirname "$0")"
if ! command -v tshark >/dev/null; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends tshark >/dev/null
fi
npm install --silent --no-package-lock --ignore-scripts
node --test --test-concurrency=1 --test-reporter=spec --test-force-exit lab.test.js
