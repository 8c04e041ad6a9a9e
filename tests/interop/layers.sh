#!/usr/bin/env bash
# layers.sh SOCKBOT: runs the shipped definitions against Redis, Mosquitto and Minetest, each on loopback.
# Needs Node.js 20 or later, and the servers. It installs those as root on Debian, but only where a policy-rc.d
# keeps packages from starting their services, as in a container.
set -euo pipefail
export SOCKBOT
SOCKBOT=$(realpath "$1")
cd "$(dirname "$0")"
PATH=$PATH:/usr/sbin
missing=()
command -v redis-server >/dev/null || missing+=(redis-server)
command -v mosquitto >/dev/null || missing+=(mosquitto)
command -v mosquitto_pub >/dev/null || missing+=(mosquitto-clients)
[[ -x /usr/lib/minetest/minetestserver ]] || missing+=(minetest-server)
if ((${#missing[@]})); then
  if [[ ! -x /usr/sbin/policy-rc.d ]]; then
    echo "install ${missing[*]}, and disable their services" >&2
    exit 2
  fi
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
fi
node --test --test-timeout=180000 --test-reporter=spec --test-force-exit layers.test.js
