#!/usr/bin/env bash
# protocols.sh SOCKBOT: checks users' protocols against protobufjs, ws and Node's TLS. Needs Node.js 20 or later, openssl,
# and a limit of 6,000 open files.
set -euo pipefail
export SOCKBOT
SOCKBOT=$(realpath "$1")
cd "$(dirname "$0")"
npm install --silent --no-package-lock --ignore-scripts
node --test --test-concurrency=1 --test-reporter=spec --test-force-exit protocols-*.test.js
