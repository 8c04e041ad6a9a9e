// minecraft-goals.js SOCKBOT VERSION PORT [SEED]: how many of 100 reachable goals bots reach, on a server of your own.
//
// The server is on 127.0.0.1, in offline mode and without monsters, and puts every new player on the same spot.
// mineflayer reads the land there, the search below picks the goals, and mineflayer watches who gets to them.
const { spawn } = require('node:child_process')
const { once } = require('node:events')
const fs = require('node:fs')
const os = require('node:os')
const path = require('node:path')
const { setTimeout: sleep } = require('node:timers/promises')

const installed = require('./installed')
const { Vec3 } = installed('vec3')

const GOALS = 100
const BOTS_AT_ONCE = 25
/** In blocks from the spawn, which keeps every bot in the watcher's view. */
const RADIUS = 72
const FEWEST_STEPS = 20
const SAFE_DROP = 3
const ROCK = /stone|deepslate|andesite|diorite|granite|tuff|_ore$/
const HARMFUL = /lava|fire|cactus|magma|web|berry|powder_snow|dripstone/
const SIDES = [[1, 0], [-1, 0], [0, 1], [0, -1]]

/** Every place that plain steps, jumps, short drops and swimming on the surface lead to, with the steps that it takes. */
function reachable (world, start) {
  const passes = (at, test) => {
    const block = world.getBlock(at)
    return Boolean(block) && !HARMFUL.test(block.name) && test(block)
  }
  const isWater = at => passes(at, block => /^(flowing_)?water$/.test(block.name))
  const isOpen = at => passes(at, block => block.shapes.length === 0 && !/water|kelp|seagrass|bubble/.test(block.name))
  const isFloor = at => passes(at, block => String(block.shapes) === '0,0,0,1,1,1')
  const holds = at => isOpen(at.offset(0, 1, 0)) && (isWater(at) || (isOpen(at) && isFloor(at.offset(0, -1, 0))))

  function step (from, [east, south]) {
    let to = from.offset(east, 0, south)
    if (holds(to.offset(0, 1, 0)) && isOpen(from.offset(0, 2, 0)) && !isWater(to.offset(0, 1, 0))) return to.offset(0, 1, 0)
    if (!isOpen(to.offset(0, 1, 0))) return null
    for (let drop = 0; drop <= SAFE_DROP; drop++, to = to.offset(0, -1, 0)) {
      if (holds(to)) return to
      if (!isOpen(to)) return null
    }
    return null
  }

  const places = new Map([[String(start), { at: start, steps: 0 }]])
  for (const { at, steps } of places.values()) {
    for (const to of SIDES.map(side => step(at, side))) {
      if (to && to.xzDistanceTo(start) <= RADIUS && !places.has(String(to))) places.set(String(to), { at: to, steps: steps + 1 })
    }
  }
  return [...places.values()].filter(({ at, steps }) => steps >= FEWEST_STEPS && !isWater(at))
}

/** Half of the goals are in caves, if there are that many places under three blocks of rock. */
function pickGoals (world, start, seed) {
  const random = () => (seed = seed * 48271 % 2147483647) / 2147483647
  const above = Array.from({ length: 40 }, (_, height) => height + 2)
  const places = reachable(world, start).map(place => {
    const rock = above.filter(height => ROCK.test(world.getBlock(place.at.offset(0, height, 0))?.name))
    return { ...place, isInCave: rock.length >= 3, rank: random() }
  })
  places.sort((a, b) => a.rank - b.rank)
  const inCaves = places.filter(place => place.isInCave).slice(0, GOALS / 2)
  const goals = [...inCaves, ...places.filter(place => !place.isInCave)].slice(0, GOALS)
  if (goals.length < GOALS) throw new Error(`only ${goals.length} places can be reached from ${start}`)
  return goals.map(goal => ({ ...goal, at: goal.at.offset(0.5, 0, 0.5) }))
}

const source = goals => `local goals = { ${goals.map(({ at }) => `{ x = ${at.x}, y = ${at.y}, z = ${at.z} }`).join(', ')} }
return function(bot)
  bot:join()
  local arrived, failure = pcall(bot.walk_to, bot, goals[bot.id], { timeout = 240 })
  if not arrived then print(failure.message) end
  bot:sleep(2)
  bot:say("done")
  bot:sleep(2)
  bot:quit()
end`

async function main ([sockbot, version, port, seed = 1]) {
  const watcher = installed('mineflayer').createBot({ host: '127.0.0.1', port: Number(port), version, username: 'watcher', auth: 'offline' })
  await once(watcher, 'spawn')
  for (let count = -1; count !== watcher.world.getColumns().length; await sleep(5000)) count = watcher.world.getColumns().length
  const { x, y, z } = watcher.entity.position
  const goals = pickGoals(watcher.world, new Vec3(x, y, z).floored(), Number(seed))

  const byName = new Map()
  watcher.on('chat', name => {
    const goal = byName.get(name)
    if (goal) goal.seenAt = watcher.players[name]?.entity?.position.clone()
  })
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'sockbot-'))
  for (let first = 0; first < GOALS; first += BOTS_AT_ONCE) {
    const batch = goals.slice(first, first + BOTS_AT_ONCE)
    // A new name is put on the spawn, and a known one where it last was.
    const prefix = `g${Date.now().toString(36)}_`
    batch.forEach((goal, index) => byName.set(prefix + (index + 1), goal))
    fs.writeFileSync(path.join(folder, 'goals.lua'), source(batch))
    const flags = ['--protocol', `minecraft@${version}`, '--target', `127.0.0.1:${port}`, '--bots', batch.length, '--ramp', '5s', '--username', `${prefix}{id}`]
    await once(spawn(sockbot, ['run', path.join(folder, 'goals.lua'), ...flags.map(String), '--once'], { stdio: 'inherit' }), 'close')
  }
  fs.rmSync(folder, { recursive: true })
  watcher.quit()

  const isReached = goal => goal.seenAt?.distanceTo(goal.at) < 0.5
  for (const [name, goal] of byName) {
    if (!isReached(goal)) console.log(`${name} missed ${goal.at}, ${goal.steps} steps away, and was seen at ${goal.seenAt}`)
  }
  const inCaves = goals.filter(goal => goal.isInCave)
  console.log(`reached ${goals.filter(isReached).length} of ${GOALS}; in caves ${inCaves.filter(isReached).length} of ${inCaves.length}`)
  console.log(`the longest way has ${Math.max(...goals.map(goal => goal.steps))} steps`)
}

main(process.argv.slice(2))
