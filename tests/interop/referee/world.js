// The world's blocks: made when first looked at, changed by players, and packed into chunks.
const { EventEmitter } = require('node:events')
const chunkOf = require('prismarine-chunk')
const { Vec3 } = require('vec3')
const { blocksOf, SIDES } = require('./blocks')
const { generate } = require('./land')

const HEIGHT = 64
const cell = (x, y, z) => y << 8 | (z & 15) << 4 | x & 15
const chunkKey = (chunkX, chunkZ) => chunkX * 2 ** 22 + chunkZ

/** Emits `change` with the place and the new block. */
class World extends EventEmitter {
  #chunks = new Map()

  constructor (data, seed) {
    super()
    this.data = data
    this.seed = seed
    this.blocks = blocksOf(data)
    this.palette = Object.values(this.blocks)
    this.Column = chunkOf(data.version.minecraftVersion)
  }

  #chunk (chunkX, chunkZ) {
    const known = this.#chunks.get(chunkKey(chunkX, chunkZ))
    if (known) return known
    const chunk = { cells: new Uint8Array(256 * HEIGHT), packet: null }
    this.#chunks.set(chunkKey(chunkX, chunkZ), chunk)
    const fences = []
    generate(this.seed, chunkX, chunkZ, (x1, y1, z1, x2, y2, z2, key) => {
      const { index } = this.blocks[key]
      for (let x = x1; x <= x2; x++) {
        for (let z = z1; z <= z2; z++) {
          for (let y = y1; y <= y2; y++) chunk.cells[cell(x, y, z)] = index
          if (key === 'fence') fences.push({ x: 16 * chunkX + x, y: y1, z: 16 * chunkZ + z })
        }
      }
    })
    for (const { x, y, z } of fences) chunk.cells[cell(x, y, z)] = this.#joined(x, y, z).index
    return chunk
  }

  /** The block at a place, with its rails brought up to date if it is a fence. */
  #joined (x, y, z) {
    const block = this.at(x, y, z)
    if (block.name !== 'oak_fence') return block
    const sides = Object.keys(SIDES).filter(side => this.at(x + SIDES[side][0], y, z + SIDES[side][1]).holdsFence)
    return this.blocks[['fence', ...sides].join(' ')]
  }

  at (x, y, z) {
    if (!this.hasHeight(y)) return this.blocks.air
    return this.palette[this.#chunk(x >> 4, z >> 4).cells[cell(x, y, z)]]
  }

  hasHeight (y) {
    return y >= 0 && y < HEIGHT
  }

  set ({ x, y, z }, block) {
    if (this.at(x, y, z) === block) return
    const chunk = this.#chunk(x >> 4, z >> 4)
    chunk.cells[cell(x, y, z)] = block.index
    chunk.packet = null
    this.emit('change', { x, y, z }, block)
    for (const [dx, dz] of Object.values(SIDES)) this.set({ x: x + dx, y, z: z + dz }, this.#joined(x + dx, y, z + dz))
  }

  /** Whether `test(block, x, y, z)` holds for any block whose cell a box reaches into. */
  some (box, test) {
    for (let x = Math.floor(box[0]); x <= box[3]; x++) {
      for (let z = Math.floor(box[2]); z <= box[5]; z++) {
        for (let y = Math.floor(box[1]); y <= box[4]; y++) {
          if (test(this.at(x, y, z), x, y, z)) return true
        }
      }
    }
    return false
  }

  /** The collision boxes in and around a box. It looks half a block further down, since fences are taller than their cell. */
  shapesNear (box) {
    const found = []
    this.some(box.with(1, box[1] - 0.5), ({ shapes }, x, y, z) => {
      for (const shape of shapes) found.push([shape[0] + x, shape[1] + y, shape[2] + z, shape[3] + x, shape[4] + y, shape[5] + z])
      return false
    })
    return found
  }

  /** The bytes of a chunk's packet, made once for all players. */
  chunkPacket (chunkX, chunkZ, serializer) {
    const chunk = this.#chunk(chunkX, chunkZ)
    if (chunk.packet) return chunk.packet
    const isTall = this.data.version['>=']('1.18')
    const column = new this.Column(isTall ? { minY: -64, worldHeight: 384 } : undefined)
    chunk.cells.forEach((index, at) => {
      if (index !== this.blocks.air.index) column.setBlockStateId(new Vec3(at & 15, at >> 8, at >> 4 & 15), this.palette[index].state)
    })
    const params = {
      x: chunkX,
      z: chunkZ,
      groundUp: true,
      trustEdges: true,
      heightmaps: this.data.version['>=']('1.21.5') ? [] : { type: 'compound', name: '', value: {} },
      chunkData: column.dump(),
      blockEntities: [],
      ...(isTall ? column.dumpLight() : { bitMap: column.getMask(), biomes: column.dumpBiomes?.() })
    }
    chunk.packet = serializer.createPacketBuffer({ name: 'map_chunk', params })
    return chunk.packet
  }
}

module.exports = { World, chunkKey }
