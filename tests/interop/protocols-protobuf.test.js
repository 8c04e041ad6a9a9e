// sockbot against a length-prefixed server written with protobufjs.
const assert = require('node:assert/strict')
const net = require('node:net')
const { test } = require('node:test')
const { Arena, folder, listen } = require('./arena')
const { run, script } = require('./support')

const timeout = 180_000
const sample = {
  i32: -2147483648, i64: '-9223372036854775808', u32: 4294967295, u64: '18446744073709551615', s32: -2147483648,
  s64: '9007199254740993', f32: 4294967295, f64: '9223372036854775808', sf32: -1, sf64: '-2', single: 0.5, wide: -1e300,
  flag: true, text: 'ünï', data: 'AP8=', team: 'BLUE', numbers: [0, -1, 300], path: [{ x: 1 }, {}], scores: { ann: 0 },
  zero: 0, words: ['', 'b']
}

test('every kind of field, and one that sockbot does not know, goes both ways', { timeout }, async t => {
  const arena = new Arena(t, { sample: { ...sample, newer: 'kept' } })
  const target = await listen(t, net.createServer(socket => arena.admitStream(socket)))
  const result = await run(t, script(t, `return function(bot)
    bot:join()
    local p = bot:expect("sample")
    print(p.i64, p.u64, p.s64, p.text, p.team, p.numbers[3], p.path[2].x, p.scores[1].key, p.zero, #p._unknown)
    p.sequence = 7
    bot:send("sample", p)
    bot:check("sequence", bot:expect("sample").sequence == 7)
    bot:send("sample", {
      i32 = -2147483648, i64 = math.mininteger, u32 = 4294967295, u64 = -1, s32 = -2147483648, s64 = (1 << 53) + 1,
      f32 = 4294967295, f64 = 1 << 63, sf32 = -1, sf64 = -2, single = 0.5, wide = -1e300, flag = true, text = "ünï",
      data = "\\0\\255", team = "BLUE", numbers = { 0, -1, 300 }, path = { { x = 1 }, {} },
      scores = { { key = "ann", value = 0 } }, zero = 0, words = { "", "b" },
    })
    bot:expect("sample")
  end`), '--protocol', folder, '--target', target)
  assert.equal(result.code, 0, result.stdout + result.stderr)
  assert.equal(result.stdout.split('\n')[0], '-9223372036854775808\t-1\t9007199254740993\tünï\tBLUE\t300\t0\tann\t0\t7')
  assert.deepEqual(arena.samples, [{ ...sample, newer: 'kept' }, sample])
})

test('5,000 bots join, walk and answer pings', { timeout }, async t => {
  const arena = new Arena(t)
  const target = await listen(t, net.createServer(socket => arena.admitStream(socket)))
  const result = await run(t, script(t, `return function(bot)
    bot:join()
    while true do
      local x = bot:position().x
      bot:time("step", function() bot:step("w") end)
      bot:check("moved", bot:position().x == x - 1)
      bot:sleep(3 + math.random() * 2)
    end
  end`), '--protocol', folder, '--target', target, '--bots', 5000, '--duration', '30s')
  assert.equal(result.code, 0, result.stdout + result.stderr)
  assert.deepEqual(result.bots, { started: 5000, joined: 5000, online_peak: 5000, failed: 0 })
  assert.deepEqual([result.disconnects, result.undecodable], [{}, {}])
  const { logins, peak, moves, pongs } = arena.counts
  assert.deepEqual([logins, peak], [5000, 5000])
  assert.ok(moves >= result.checks.moved.passed && result.checks.moved.passed >= 15000 && pongs >= 10000, JSON.stringify(arena.counts))
  t.diagnostic(JSON.stringify({ ...arena.counts, join_p99_ms: result.timings.join.p99_ms, cpu_s: result.generator.cpu_s }))
})
