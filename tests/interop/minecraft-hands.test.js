// Digging, placing and striking, judged by the referee and on flying-squid.
const assert = require('node:assert/strict')
const { describe, test } = require('node:test')
const { Game } = require('./referee/game')
const { flyingSquid, run, script } = require('./support')

const timeout = 200_000
const play = (t, source, version, port) =>
  run(t, script(t, source), '--protocol', `minecraft@${version}`, '--target', `127.0.0.1:${port}`, '--once', '--duration', '180s')

const IN_THE_YARD = `return function(bot)
  bot:join()
  -- Grass with the shovel from the backpack, and then more looks than a server lets a client be ahead by.
  for x = 1, 6 do bot:dig { x, 15, 2 } end
  for x = 1, 6 do bot:place("cobblestone", { x, 15, 2 }) end
  local feet = bot:position()
  bot:place("cobblestone", feet)
  bot:dig(feet)
  bot:attack(1)
  assert(select(2, pcall(bot.attack, bot, 2, { stay = true })).cause == "blocked")
  bot:use_block { 20, 16, 6 }
  assert(bot:block_at { 20, 16, 6 }.properties.open)
  bot:attack(2)
  bot:quit()
end`

describe('the referee has no objection to digging, placing and striking', { concurrency: 2 }, () => {
  for (const version of ['1.8.9', '1.12.2', '1.16.5', '1.21.4', '26.1']) {
    test(version, { timeout }, async t => {
      const game = await Game.start({ version, view: 2 })
      t.after(() => game.close())
      const result = await play(t, IN_THE_YARD, version, game.port)
      assert.equal(result.code, 0, result.stdout + result.stderr)
      assert.deepEqual(game.objections, [])
      const { dug, placed, blows } = game.counts
      assert.deepEqual({ dug, placed, blows }, { dug: 7, placed: 7, blows: 2 })
    })
  }
})

const BUILDER = `return function(bot)
  bot:join()
  bot:command("give " .. bot.name .. " cobblestone 2")
  repeat bot:sleep(0.1) until bot:inventory()[1]
  local ground = bot:find_blocks { name = "grass_block", count = 12 }[12]
  bot:dig(ground)
  assert(bot:block_at(ground).name == "air")
  bot:place("cobblestone", ground)
  print(ground.x, ground.y, ground.z)
  bot:quit()
end`

describe('what a bot digs and places on flying-squid is there for the next player', { concurrency: 2 }, () => {
  for (const version of ['1.8.9', '1.12.2', '1.16.5', '1.21.4']) {
    test(version, { timeout }, async t => {
      const generation = { name: 'superflat', options: {} }
      const port = await flyingSquid(t, version === '1.8.9' ? '1.8.8' : version, { gameMode: 0, 'everybody-op': true, generation })
      const built = await play(t, BUILDER, version, port)
      assert.equal(built.code, 0, built.stdout + built.stderr)
      const place = /(-?\d+)\s(-?\d+)\s(-?\d+)\n/.exec(built.stdout + built.stderr).slice(1).join(', ')
      const witness = `return function(bot)
        bot:join()
        bot:command("tp ${place.replaceAll(',', '').replace(/ (\d+) /, ' 8 ')}")
        repeat bot:sleep(0.1) until bot:block_at { ${place} }
        assert(bot:block_at { ${place} }.name == "cobblestone")
        bot:quit()
      end`
      const seen = await play(t, witness, version, port)
      assert.equal(seen.code, 0, seen.stdout + seen.stderr)
    })
  }
})
