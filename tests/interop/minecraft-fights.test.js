// Seeing, following and fighting in flying-squid's world.
const assert = require('node:assert/strict')
const { test } = require('node:test')
const { watch } = require('./watcher')

const timeout = 200_000

for (const version of ['1.8.9', '1.12.2', '1.16.5', '1.20.1']) {
  test(`a bot sees, fights and follows on flying-squid, ${version}`, { timeout }, async t => {
    const [watcher, finished] = await watch(t, version, { isBotFirst: true, generation: { name: 'superflat', options: {} }, gameMode: 0, 'view-distance': 4 }, `
      local function soon(look) for _ = 1, 300 do if look() then return look() end bot:sleep(0.1) end error("never", 2) end
      bot:on_event("damage", function(event) hits = (hits or 0) + 1 end)
      local watcher = soon(function() return bot:nearest{ kind = "player" } end)
      bot:follow(watcher, { distance = 2, seconds = 14 })
      print(watcher.name, bot:nearest{ kind = "player" }.distance <= 2, bot:self().health)
      bot:command("give bot1 ${version === '1.8.9' || version === '1.12.2' ? 260 : 'apple'} 3")
      local item = soon(function() return bot:inventory()[1] end)
      print(item.name, item.count)
      bot:attack(watcher)
      bot:command("summon ${version === '1.8.9' ? 'Slime' : 'slime'}")
      local slime = soon(function() return bot:nearest{ kind = "monster" } end)
      -- It is thrown into the air, out of reach.
      bot:sleep(4)
      bot:kill(slime)
      print(slime.name, bot:nearest{ kind = "monster" }, hits)`)
    const result = await finished
    assert.equal(result.code, 0, result.stdout + result.stderr)
    assert.match(result.stdout, /Watcher\ttrue\t20.0\n.*apple\t3\n.*slime\tnil\t20\n/)
    assert.equal(watcher.health, 19)
  })
}
