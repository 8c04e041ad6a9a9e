// Walking in flying-squid's world, with mineflayer as the witness.
const assert = require('node:assert/strict')
const { once } = require('node:events')
const { test } = require('node:test')
const { setTimeout: sleep } = require('node:timers/promises')
const minecraftData = require('minecraft-data')
const protocol = require('minecraft-protocol')
const chunkOf = require('prismarine-chunk')
const { run, script } = require('./support')
const { watch } = require('./watcher')

const timeout = 200_000
/** Relayed moves are rounded to 1/4096 of a block. */
const ROUNDING = 0.001
/** Neither a jump nor a safe drop takes more moves than this. */
const LONGEST_FLIGHT = 12

async function until (what, look) {
  for (let tries = 0; tries < 1200; tries++, await sleep(50)) if (look()) return look()
  assert.fail(`${what} did not happen within a minute`)
}

/** The blocks that a player's box reaches into, between two heights above the feet. */
function blocksAround (watcher, feet, low, high) {
  const half = 0.3 - ROUNDING
  const corners = [-half, half].flatMap(x => [-half, half].flatMap(z => [low, (low + high) / 2, high].map(y => feet.offset(x, y, z))))
  return corners.map(corner => watcher.blockAt(corner) ?? assert.fail(`the watcher cannot see ${corner}`))
}

for (const version of ['1.18.2', '1.19.4', '1.20.2', '1.21.4']) {
  test(`a bot walks 50 blocks over hills and around obstacles, ${version}`, { timeout }, async t => {
    const generation = { name: 'diamond_square', options: { worldHeight: 160, seed: 7 } }
    const [watcher, finished] = await watch(t, version, { generation, 'view-distance': 7 }, `
      bot:sleep(1)
      bot:walk_to{ x = 8.5, z = 19.5 }
      local x, z
      repeat x, z = bot:expect_event("chat", { timeout = 100 }).text:match("go (%S+) (%S+)") until x
      bot:walk_to{ x = tonumber(x), z = tonumber(z) }
      print(select(2, pcall(bot.walk_to, bot, { x = x + 3, z = tonumber(z) })).message)
      bot:sleep(1)`)
    // From 1.20.2 flying-squid gives players the wrong entity type, but there is nothing else in this world.
    const walker = await until('the bot appearing', () => Object.values(watcher.entities).find(it => it !== watcher.entity))
    await until('the walk to the start', () => Math.hypot(walker.position.x - 8.5, walker.position.z - 19.5) < 0.01)
    await sleep(1000)
    const start = walker.position.floored()
    await until('the chunks coming', () => [-12, 12].every(z => watcher.blockAt(start.offset(56, 0, z))))

    const ground = (x, z) => {
      let at = start.offset(x, 60, z)
      while (watcher.blockAt(at).boundingBox === 'empty' && watcher.blockAt(at).name !== 'water') at = at.offset(0, -1, 0)
      return at
    }
    const column = (x, z, block, heights) => heights.map(y => [ground(x, z).offset(0, y, 0), block])
    const across = (x, ...rest) => Array.from({ length: 13 }, (_, z) => column(x, z - 6, ...rest)).flat()
    const goal = ground(50, 0).offset(0.5, 1, 0.5)
    const obstacles = [...across(12, 'stone', [1, 2, 3, 4]), ...across(25, 'lava', [0]), ...across(38, 'stone', [2, 3, 4]), ...column(53, 0, 'stone', [1, 2, 3, 4, 5])]
    for (const [at, block] of obstacles) watcher.chat(`/setblock ${at.x} ${at.y} ${at.z} ${block}`)
    await until('the building', () => obstacles.every(([at, block]) => watcher.blockAt(at).name === block))

    const trail = []
    // mineflayer's `entityMoved` also comes for each turn of the head.
    for (const name of ['rel_entity_move', 'entity_move_look', 'entity_teleport', 'sync_entity_position']) {
      watcher._client.on(name, ({ entityId }) => entityId === walker.id && trail.push(walker.position.clone()))
    }
    watcher.chat(`go ${goal.x} ${goal.z}`)
    const result = await finished
    assert.equal(result.code, 0, result.stdout + result.stderr)
    assert.match(result.stdout, /cannot walk to .*: it is walled in, or too high/)
    assert.ok(trail.at(-1).distanceTo(goal) < 0.01, `${trail.at(-1)} is not ${goal}`)

    let [flight, longest] = [0, 0]
    for (const feet of trail) {
      const touched = blocksAround(watcher, feet, ROUNDING, 1.8).find(block => block.boundingBox !== 'empty' || block.name === 'lava')
      assert.equal(touched?.name, undefined, `inside a block at ${feet}`)
      const isHeld = blocksAround(watcher, feet, -0.01, -0.01).some(block => block.boundingBox !== 'empty' || block.name === 'water')
      flight = isHeld ? 0 : flight + 1
      longest = Math.max(longest, flight)
    }
    assert.ok(longest <= LONGEST_FLIGHT && flight === 0, `in the air for ${longest} moves`)
    const spread = axis => Math.max(...trail.map(it => it[axis])) - Math.min(...trail.map(it => it[axis]))
    assert.ok(spread('x') > 49 && spread('y') >= 4 && spread('z') >= 6, `${spread('y')} up and down, ${spread('z')} aside`)
    t.diagnostic(`${trail.length} moves, ${spread('y').toFixed(1)} up and down, ${spread('z').toFixed(1)} aside, longest flight ${longest}`)
  })
}

for (const version of ['1.21.5', '1.21.11', '26.1']) {
  test(`prismarine-chunk's chunks are read where flying-squid cannot go, ${version}`, { timeout }, async t => {
    const [data, chunk] = [minecraftData(version), new (chunkOf(version))({ minY: -64, worldHeight: 384 })]
    // A floor with a wall on it, above a section with too many states for a palette.
    for (let index = 0; index < 256; index++) {
      const [x, z] = [index % 16, index >> 4]
      for (const y of x === 8 && z !== 12 ? [9, 10, 11] : [9]) chunk.setBlockStateId({ x, y, z }, 1)
      for (const y of [0, 1]) chunk.setBlockStateId({ x, y: y - 20, z }, 256 * y + index)
    }
    const [server, trail] = [protocol.createServer({ host: '127.0.0.1', port: 0, 'online-mode': false, version }), []]
    t.after(() => server.close())
    server.on('playerJoin', client => {
      client.write('login', data.loginPacket)
      client.write('position', { teleportId: 1, x: 2.5, y: 13, z: 2.5, dx: 0, dy: 0, dz: 0, yaw: 0, pitch: 0, flags: {} })
      client.write('map_chunk', { x: 0, z: 0, heightmaps: [], chunkData: chunk.dump(), blockEntities: [], ...chunk.dumpLight() })
      for (const name of ['position', 'position_look']) client.on(name, ({ x, y, z }) => trail.push([x, y, z]))
    })
    await once(server, 'listening')
    const source = script(t, 'return function(bot) bot:join() bot:walk_to{ x = 13.5, z = 2.5 } bot:sleep(0.5) end')
    const result = await run(t, source, '--protocol', `minecraft@${version}`, '--target', `127.0.0.1:${server.socketServer.address().port}`)
    assert.equal(result.code, 0, result.stdout + result.stderr)
    assert.deepEqual(trail.at(-1), [13.5, 10, 2.5])
    const inGap = trail.filter(([x]) => Math.floor(x) === 8)
    assert.ok(inGap.length > 0 && inGap.every(([, y, z]) => y === 10 && Math.abs(z - 12.5) <= 0.2), inGap.join(' '))
  })
}
