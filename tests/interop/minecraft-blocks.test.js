// Seeded random chunks, packed by prismarine-chunk, are read alike by `block_at` and `find_blocks` in every format.
const assert = require('node:assert/strict')
const { once } = require('node:events')
const { describe, test } = require('node:test')
const minecraftData = require('minecraft-data')
const protocol = require('minecraft-protocol')
const blockOf = require('prismarine-block')
const chunkOf = require('prismarine-chunk')
const { Vec3 } = require('vec3')
const { run, script } = require('./support')

/** The first and last release of each way of packing a chunk or of describing a dimension. */
const VERSIONS = [
  '1.8.9', '1.9.4', '1.12.2', '1.13.2', '1.14.4', '1.15.2', '1.16.1', '1.16.5', '1.17.1', '1.18.2', '1.19.4', '1.20.2',
  '1.20.6', '1.21.4', '1.21.5', '1.21.11', '26.1'
]
/** How many states each section draws on, from the bottom up. That gives every width, and sections that are left out. */
const VARIETY = [1, 2, 15, 0, 30, 60, 120, 250, 0, 900]
const CHUNK = { x: -2, z: 1 }
/** The bot stands on a block of its own, above all that. */
const PERCH = new Vec3(8, 200, 8)
const PROBES = 1500

const RENAMES = { grass: 'short_grass', grass_path: 'dirt_path', sign: 'oak_sign', wall_sign: 'oak_wall_sign', chain: 'iron_chain' }
/** Before 1.13, these get properties from their neighbours, which the flattening's table does not know of. */
const DERIVED = /_(fence|wall|pane|bars|stairs|door)$|chest$|^(sunflower|lilac|tall_grass|large_fern|rose_bush|peony)$/

/** Whole numbers below a limit, which follow from the seed. */
function generator (seed) {
  return limit => {
    seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0
    return Math.floor(seed / 2 ** 32 * limit)
  }
}

/** Each state of a version as `{ id, name, properties }`, by the modern names. */
function statesOf (data) {
  const modern = name => name === 'stone_slab' && data.isOlderThan('1.14') ? 'smooth_stone_slab' : RENAMES[name] ?? name
  if (data.isOlderThan('1.13')) {
    const states = Object.entries(minecraftData.legacy.pc.blocks).map(([key, text]) => {
      const [id, meta] = key.split(':').map(Number)
      const [, name, pairs] = /:(\w+)(?:\[(.*)\])?/.exec(text)
      const properties = Object.fromEntries(pairs?.split(',').map(pair => pair.split('=')) ?? [])
      return { id: id << 4 | meta, name: modern(name), properties }
    })
    return states.filter(({ id, name }) => data.blocks[id >> 4] && !DERIVED.test(name))
  }
  const Block = blockOf(data.version.minecraftVersion)
  return Array.from({ length: data.blocksArray.at(-1).maxStateId + 1 }, (_, id) => ({
    id,
    name: modern(data.blocksByStateId[id].name),
    get properties () { return Block.fromStateId(id, 0).getProperties() }
  }))
}

function makeWorld (version) {
  const data = minecraftData(version)
  const random = generator(data.version.version)
  const states = statesOf(data)
  const [air, stone] = states
  const bottom = data.isOlderThan('1.18') ? 0 : -64
  const column = new (chunkOf(version))({ minY: bottom, worldHeight: bottom === 0 ? 256 : 384 })
  const blocks = []
  const put = (at, state) => {
    if (state !== air) column.setBlockStateId(at, state.id)
    blocks.push({ at: at.offset(16 * CHUNK.x, 0, 16 * CHUNK.z), state })
  }
  VARIETY.forEach((count, section) => {
    const palette = count === 0 ? [air] : Array.from({ length: count }, () => states[random(states.length)])
    for (let index = 0; index < 4096; index++) {
      put(new Vec3(index % 16, bottom + 16 * section + (index >> 8), index >> 4 & 15), palette[random(palette.length)])
    }
  })
  put(PERCH, stone)
  return { data, column, blocks, random, states }
}

function enter (client, { data, column }, feet) {
  const classic = { entityId: 1, gameMode: 0, dimension: 0, difficulty: 0, hashedSeed: [0, 0], maxPlayers: 1, levelType: 'default', viewDistance: 2 }
  client.write('login', data.loginPacket ?? classic)
  client.write('position', { teleportId: 1, ...feet, dx: 0, dy: 0, dz: 0, yaw: 0, pitch: 0, flags: data.isOlderThan('1.21.2') ? 0 : {} })
  const contents = data.isOlderThan('1.18')
    ? { groundUp: true, bitMap: column.getMask(), biomes: column.dumpBiomes?.() }
    : column.dumpLight()
  const heightmaps = data.isOlderThan('1.21.5') ? { type: 'compound', name: '', value: {} } : []
  client.write('map_chunk', { ...CHUNK, heightmaps, chunkData: column.dump(), blockEntities: [], ...contents })
}

// Each search waits a while for the chunks next to the only one that is sent, so all wait together.
describe('random chunks are read as prismarine-chunk packed them', { concurrency: true }, () => {
  for (const version of VERSIONS) {
    test(version, { timeout: 200_000 }, async t => {
      const world = makeWorld(version)
      const feet = world.blocks.at(-1).at.offset(0.25, 1, 0.375)
      const server = protocol.createServer({ host: '127.0.0.1', port: 0, 'online-mode': false, version })
      t.after(() => server.close())
      server.on('playerJoin', client => enter(client, world, feet))
      await once(server, 'listening')

      const probes = Array.from({ length: PROBES }, () => world.blocks[world.random(world.blocks.length)])
      const sought = [2, 5, 9].map(section => world.blocks[4096 * section].state.name).filter(name => name !== 'air')
      const source = script(t, `return function(bot)
        bot:join()
        -- A bot waits only so long for its chunk, and this server may be slower.
        while not bot:block_at(bot:position()) do bot:sleep(0.1) end
        for _, place in ipairs{ ${probes.map(({ at }) => `{ ${at.x}, ${at.y}, ${at.z} }`).join(', ')} } do
          local block, pairs_of = bot:block_at(place), {}
          for name, value in pairs(block.properties) do table.insert(pairs_of, name .. "=" .. tostring(value)) end
          print("at " .. block.name .. " " .. table.concat(pairs_of, " "))
        end
        for _, block in ipairs(bot:find_blocks{ name = { "${sought.join('", "')}" }, within = 400, count = 4096 }) do
          print("found " .. block.x .. " " .. block.y .. " " .. block.z)
        end
      end`)
      const result = await run(t, source, '--protocol', `minecraft@${version}`, '--target', `127.0.0.1:${server.socketServer.address().port}`)
      assert.equal(result.code, 0, result.stderr)

      const lines = word => [...result.stdout.matchAll(new RegExp(`\\b${word} (.*)`, 'g'))].map(match => match[1].trim().split(' '))
      const seen = lines('at')
      probes.forEach(({ at, state }, index) => {
        const [name, ...pairs] = seen[index]
        assert.equal(name, state.name, `at ${at}`)
        for (const [key, value] of Object.entries(state.properties)) {
          assert.ok(pairs.includes(`${key}=${value}`.toLowerCase()), `${name} at ${at} has ${pairs}, without ${key}=${value}`)
        }
      })

      const distance = at => at.offset(0.5, 0.5, 0.5).distanceSquared(feet)
      const matching = world.blocks.filter(({ state }) => sought.includes(state.name)).map(({ at }) => at)
      const expected = matching.sort((a, b) => distance(a) - distance(b) || a.x - b.x || a.y - b.y || a.z - b.z).slice(0, 4096)
      assert.ok(expected.length > 200)
      assert.deepEqual(lines('found').map(String), expected.map(at => String(at.toArray())))
    })
  }
})
