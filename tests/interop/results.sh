#!/usr/bin/env bash
# results.sh SOCKBOT: Prometheus' own promtool reads the live metrics, and xmllint the JUnit file.
set -euo pipefail
sockbot=$(realpath "$1")
tools="$(cd "$(dirname "$0")/../.." && pwd)/target/prometheus"
if ! command -v xmllint >/dev/null || ! command -v curl >/dev/null || [ ! -d "$tools" ]; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends libxml2-utils curl >/dev/null
  # Unpacked, since installing it would start a server.
  (cd "$(mktemp -d)" && apt-get download -qq prometheus 2>/dev/null && dpkg -x prometheus_*.deb "$tools")
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
cat >odd.lua <<'LUA'
return function(bot)
  local name = 'a "quoted\\" <name>\n\27 é'
  bot:count(name, -1)
  bot:check(name, false)
  bot:gauge(name, -1.5)
  bot:time(name, function() bot:sleep(0.01) end)
  bot:sleep(4)
end
LUA
"$sockbot" run odd.lua --protocol minecraft@1.8 --target 127.0.0.1:1 --bots 2 --prometheus 0 --junit junit.xml \
  --label "<a>" --threshold 'bots.started < 1' >/dev/null 2>log &
timeout 30 sh -c 'until grep -q " 1 s " log; do sleep 0.1; done'
curl -sS --noproxy '*' "$(grep -o 'http://.*' log)" >metrics
grep -q '^sockbot_bots_started_total 2$' metrics
grep -q '^sockbot_reading{.*} -1.5$' metrics
"$tools/usr/bin/promtool" check metrics <metrics
wait $! && exit 1
test "$(xmllint --xpath 'count(//testcase/failure)' junit.xml)" = 3
test "$(xmllint --xpath 'count(//testcase/failure[text() and @message])' junit.xml)" = 3
test "$(xmllint --xpath 'string(//testsuite/@errors)' junit.xml)" = 0
echo "promtool and xmllint read the results"
