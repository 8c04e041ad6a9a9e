// Land with hills, trees and ores, and what the two servers here need to send it.
const PERIOD = 128 // the land repeats, so that few chunks need making
const VIEW = 8

function varint (n) {
  return n < 128 ? [n] : [n & 127 | 128, ...varint(n >>> 7)]
}

const remember = (cache, key, make) => cache.get(key) ?? cache.set(key, make()).get(key)

module.exports = (version, seed) => {
  const Chunk = require('prismarine-chunk')(version)
  const data = require('minecraft-data')(version)
  const serializer = require('minecraft-protocol').createSerializer({ state: 'play', isServer: true, version })

  const state = name => data.blocksByName[name].defaultState
  const ROCKS = ['stone', 'stone', 'stone', 'stone', 'andesite', 'granite', 'diorite', 'gravel', 'dirt', 'tuff'].map(state)
  const ORES = ['coal_ore', 'iron_ore', 'copper_ore', 'gold_ore', 'redstone_ore', 'lapis_ore', 'diamond_ore'].map(state)
  const wrap = n => ((n % PERIOD) + PERIOD) % PERIOD
  const noise = (x, y, z) => Math.abs(Math.sin(x * 12.9898 + y * 37.719 + z * 78.233 + seed) * 43758.5) % 1
  const wave = (n, turns) => Math.sin(2 * Math.PI * turns * n / PERIOD + seed)
  const ground = (x, z) => Math.round(68 + 4 * wave(x, 2) + 3 * wave(z, 3) + 2 * wave(x + z, 4))
  // Spawns and goals lie on every eighth line, which is kept clear.
  const hasTree = (x, z) => wrap(x) % 8 > 0 && wrap(z) % 8 > 0 && noise(wrap(x), 0, wrap(z)) < 0.12
  const top = (x, z) => ground(x, z) + (hasTree(x, z) ? 5 : 0)

  function blockAt (x, y, z) {
    if (y > ground(x, z)) return state('oak_log')
    if (y > ground(x, z) - 3) return state(y === ground(x, z) ? 'grass_block' : 'dirt')
    const luck = noise(x, y, z)
    return luck < 0.02 ? ORES[Math.floor(luck * 350)] : ROCKS[Math.floor(noise(x >> 2, y >> 2, z >> 2) * ROCKS.length)]
  }

  function makeChunk (chunkX, chunkZ) {
    const chunk = new Chunk({ minY: -64, worldHeight: 384 })
    for (let index = 0; index < 256; index++) {
      const [x, z] = [index & 15, index >> 4]
      const [worldX, worldZ] = [16 * chunkX + x, 16 * chunkZ + z]
      for (let y = -64; y <= top(worldX, worldZ); y++) chunk.setBlockStateId({ x, y, z }, blockAt(worldX, y, worldZ))
      for (let y = top(worldX, worldZ) + 1; y < 96; y++) chunk.setSkyLight({ x, y, z }, 15)
    }
    return chunk
  }

  const patterns = new Map()

  /** One of the few chunks of which the land is made. */
  function patternAt (x, z) {
    const place = [wrap(16 * x) / 16, wrap(16 * z) / 16]
    return remember(patterns, `${place}`, () => makeChunk(...place))
  }

  const packet = (name, params) => serializer.createPacketBuffer({ name, params })
  const chunkPacket = (x, z, chunk) =>
    packet('map_chunk', { x, z, heightmaps: [], chunkData: chunk.dump(), blockEntities: [], ...chunk.dumpLight() })

  /** Puts a player on the ground, and returns where. */
  function place (client, home) {
    const at = { x: home.x + 0.5, y: ground(home.x, home.z) + 1, z: home.z + 0.5 }
    client.write('login', { ...data.loginPacket, viewDistance: VIEW, enforcesSecureChat: false })
    client.write('update_view_position', { chunkX: home.x >> 4, chunkZ: home.z >> 4 })
    client.write('position', { teleportId: 1, ...at, dx: 0, dy: 0, dz: 0, yaw: 0, pitch: 0, flags: {} })
    client.write('update_health', { health: 20, food: 20, foodSaturation: 5 })
    return at
  }

  const isInsideBlock = ({ x, y, z }) => y < top(Math.floor(x), Math.floor(z)) + 0.99

  return { VIEW, ORES, data, noise, top, varint, remember, patternAt, packet, chunkPacket, place, isInsideBlock }
}
