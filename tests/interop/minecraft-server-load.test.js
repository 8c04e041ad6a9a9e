// The explorers' scenario reads a flying-squid's process, and the ticks that prom-client publishes for it.
const assert = require('node:assert/strict')
const path = require('node:path')
const { test } = require('node:test')
const { run, start } = require('./support')

// The example is outside this folder, and needs its packages.
process.env.NODE_PATH = path.join(__dirname, 'node_modules')

test('ticks, CPU time and chunk delay are in one result', { timeout: 120_000 }, async t => {
  const server = start(t, 'node', ['scripts/examples/flying-squid.js', 0, 0])
  const url = `http://127.0.0.1:${await server.match(/metrics on port (\d+)\n/)}/metrics`
  const target = `127.0.0.1:${await server.match(/game on port (\d+)/)}`
  const ticks = async () => Number(/^ticks_total (\d+)/m.exec(await (await fetch(url)).text())[1])

  const before = await ticks()
  const flags = ['--target', target, '--scrape', url, '--server-pid', server.child.pid, '--bots', 2, '--duration', '8s']
  const result = await run(t, 'scripts/scenarios/explorers.toml', ...flags)
  const ticked = await ticks() - before

  // A busy machine may break the scenario's thresholds.
  assert.equal(result.bots?.joined, 2, result.stdout + result.stderr)
  assert.deepEqual(Object.keys(result.gauges), ['server.cpu_percent', 'server.memory_mb', 'ticks_total.rate'])
  const rate = result.gauges['ticks_total.rate']
  assert.ok(rate.avg * rate.count > ticked / 2 && rate.avg * rate.count < ticked * 1.2, JSON.stringify({ rate, ticked }))
  assert.ok(result.gauges['server.cpu_percent'].max > 0 && result.gauges['server.memory_mb'].min > 30)
  assert.ok(result.timings.chunk_delay.count > 0)
})
