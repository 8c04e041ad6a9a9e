// Bots go through every obstacle of the referee's yard, and it finds nothing to object to.
const assert = require('node:assert/strict')
const { describe, test } = require('node:test')
const { Game, GOALS } = require('./referee/game')
const { run, script } = require('./support')

const timeout = 200_000
const bots = Object.keys(GOALS).length

// One at a time: a referee that is starting holds this process up for so long that another's bots take their server for dead.
describe('doors, a gate, a ladder, stairs, ice, water and gaps', () => {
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

describe('a way is dug and bridged only when that is asked for', () => {
  for (const version of ['1.8.9', '26.1']) {
    test(version, { timeout }, async t => {
      const game = await Game.start({ version })
      t.after(() => game.close())
      const source = script(t, `return function(bot)
        bot:join()
        local buried, aloft = { x = 5.5, y = 13, z = -3.5 }, { x = 7.5, y = 22, z = -19.5 }
        bot:check("a walk does not dig", not pcall(bot.walk_to, bot, buried, { distance = 1 }))
        bot:make_way(buried)
        bot:check("it has dug down", bot:position().y == 13)
        bot:walk_to { x = ${GOALS.tower.x}, y = ${GOALS.tower.y}, z = ${GOALS.tower.z} }
        bot:check("it may not bridge", not pcall(bot.make_way, bot, aloft, { bridge = false, dig = false }))
        bot:make_way(aloft, { dig = false })
        bot:check("it has bridged", bot:position().y == 22 and bot:position().z == -19.5)
      end`)
      const result = await run(t, source, '--protocol', `minecraft@${version}`, '--target', `127.0.0.1:${game.port}`, '--duration', '180s', '--once')
      assert.equal(result.code, 0, result.stdout + result.stderr)
      assert.equal(Object.keys(result.checks).length, 4)
      assert.deepEqual(game.objections, [])
      assert.ok(game.counts.dug >= 3 && game.counts.placed === 4, JSON.stringify(game.counts))
    })
  }
})
