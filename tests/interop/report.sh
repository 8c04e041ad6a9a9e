#!/usr/bin/env bash
# report.sh SOCKBOT: opens the report and the comparison page in Chromium. Needs Node.js 20 or later.
set -euo pipefail
export SOCKBOT CHROMIUM
SOCKBOT=$(realpath "$1")
cd "$(dirname "$0")"
if [ -z "${CHROMIUM:-}" ] && ! command -v chromium >/dev/null; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends chromium fonts-dejavu-core >/dev/null
fi
CHROMIUM=${CHROMIUM:-$(command -v chromium)}
npm install --silent --no-package-lock --ignore-scripts
node --test --test-concurrency=1 --test-reporter=spec --test-force-exit report.test.js
