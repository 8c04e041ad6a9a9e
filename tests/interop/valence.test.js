// valence drops any click whose account of itself is wrong, and says nothing about one that is right.
const assert = require('node:assert/strict')
const { test } = require('node:test')
const { run, script, start } = require('./support')

const SCRIPT = `return function(bot)
  local function list(items)
    local all = {}
    for _, item in ipairs(items) do all[#all + 1] = item.id .. ":" .. item.count end
    return table.concat(all, " ")
  end
  bot:join()
  bot:say("menu")
  local menu = bot:window()
  print(menu.title .. ": " .. table.concat(menu.choices, ", "))
  bot:click("stone", { right = true })
  bot:click(1, { right = true })
  bot:click(0)
  bot:click(0, { shift = true })
  print(list(bot:window().items) .. " / " .. list(bot:inventory()))
  bot:click("Survival")
end`

test('a six-row menu is clicked', { timeout: 200_000 }, async t => {
  const server = start(t, process.env.MENU_SERVER, [])
  const target = await server.match(/listening on (\S+)\n/)
  const result = await run(t, script(t, SCRIPT), '--protocol', 'minecraft@1.20.1', '--target', target, '--once', '--duration', '100s')
  assert.equal(result.code, 0, result.stdout + result.stderr)
  assert.match(result.stdout, /Servers: stone, Survival\n/)
  assert.match(result.stdout, /1:1 49:1 \/ 44:8\n/)
  const accepted = await server.match(/\n((?:clicked .*\n)+)left\n/)
  assert.deepEqual(accepted.trim().split('\n'), [
    'clicked 0, holding 5 stone',
    'clicked 1, holding 4 stone',
    'clicked 0, holding nothing',
    'clicked 0, holding nothing',
    'clicked 49, holding 1 compass'
  ])
})
