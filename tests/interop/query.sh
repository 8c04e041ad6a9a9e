#!/usr/bin/env bash
# query.sh SOCKBOT: gamedig, mcstatus, python-a2s and quakestat read our servers, and we read flying-squid.
# Needs Node.js 20 or later, Python 3.10 or later, and quakestat, which it installs with apt if it can.
set -euo pipefail
export SOCKBOT
SOCKBOT=$(realpath "$1")
cd "$(dirname "$0")"
npm install --silent --no-package-lock --ignore-scripts
venv=$(realpath -m ../../target/mcstatus)
[[ -x $venv/bin/pip ]] || python3 -m venv "$venv"
"$venv/bin/pip" install --quiet --disable-pip-version-check mcstatus==15.0.1 python-a2s==1.4.2
command -v quakestat >/dev/null || { apt-get update -qq && apt-get install -qq --yes qstat; }
PATH=$venv/bin:$PATH node --test --test-timeout=120000 --test-reporter=spec --test-force-exit query.test.js
