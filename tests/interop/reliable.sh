#!/usr/bin/env bash
# reliable.sh SOCKBOT: checks KCP and ENet against their C libraries, through siokcp and pyenet. Needs Node.js 20 or later,
# Python 3.10 or later, and a limit of 2,000 open files.
set -euo pipefail
export SOCKBOT
SOCKBOT=$(realpath "$1")
cd "$(dirname "$0")"
venv=$(realpath -m ../../target/reliable)
[[ -x $venv/bin/pip ]] || python3 -m venv "$venv"
"$venv/bin/pip" install --quiet --disable-pip-version-check siokcp==0.0.5 pyenet==1.3.17
PATH=$venv/bin:$PATH node --test --test-timeout=120000 --test-reporter=spec --test-force-exit reliable.test.js
