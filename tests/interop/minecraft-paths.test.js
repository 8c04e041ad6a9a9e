// Bots go through every obstacle of the referee's yard, and it finds nothing to object to.
const assert = require('node:assert/strict')
const { describe, test } = require('node:test')
const { Game, GOALS } = require('./referee/game')
const { run } = require('./support')

const timeout = 200_000
const bots = Object.keys(GOALS).length

describe('doors, a gate, a ladder, stairs, ice, water and gaps', { concurrency: 2 }, () => {
  for (const version of ['1.8.9', '1.12.2', '1.16.5', '1.21.4', '26.1']) {
    test(version, { timeout }, async t => {
      const game = await Game.start({ version })
      t.after(() => game.close())
      // Each bot goes into one obstacle, and out of it into the next.
      const flags = ['--bots', bots, '--set', 'goals=2', '--once', '--duration', '180s']
      const result = await run(t, 'tests/interop/referee/roam.lua', '--protocol', `minecraft@${version}`, '--target', `127.0.0.1:${game.port}`, ...flags)
      assert.equal(result.code, 0, result.stdout + result.stderr)
      assert.deepEqual(result.checks, { 'on the spot': { passed: 2 * bots, failed: 0 } })
      assert.deepEqual(game.objections, [])
      assert.ok(game.counts.doorsUsed >= 2 && game.counts.blocksTravelled > 30 * bots, JSON.stringify(game.counts))
    })
  }
})
