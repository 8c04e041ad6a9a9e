#!/usr/bin/env bash
# protocols.sh SOCKBOT: checks users' protocols against protobufjs, ws and Node's TLS. Needs a limit of 6,000 open files,
# and Node.js 20 or later and openssl, which it installs as root on Debian.
set -euo pipefail
export SOCKBOT
SOCKBOT=$(realpath "$1")
cd "$(dirname "$0")"
if ! { command -v npm && command -v openssl; } >/dev/null; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends nodejs npm openssl >/dev/null
fi
npm install --silent --no-package-lock --ignore-scripts
node --test --test-concurrency=1 --test-reporter=spec --test-force-exit protocols-*.test.js
