// The lie of the land: a flat yard around the spawn with one obstacle a chunk, and beyond it seeded hills, lakes and woods
// with more of the same obstacles. Nothing crosses a chunk's edge, so that each chunk can be made alone.

/** The height of the feet in the yard. */
const FLOOR = 16
const LAKE_SURFACE = 12
/** The yard reaches this far from the origin. */
const YARD = 32

function tree (fill, x, y, z) {
  fill(x - 2, y + 3, z - 2, x + 2, y + 4, z + 2, 'leaves')
  fill(x - 1, y + 5, z - 1, x + 1, y + 5, z + 1, 'leaves')
  fill(x, y, z, x, y + 4, z, 'log')
}

/** Each is built within a level chunk whose floor is at 0. `chunk` is its place in the yard, and `goal` a spot in it. */
const OBSTACLES = {
  hut: {
    chunk: [1, 0],
    goal: [6.5, 0, 6.5],
    build (fill) {
      fill(4, 0, 4, 8, 2, 8, 'cobblestone')
      fill(5, 0, 5, 7, 1, 7, 'air')
      fill(4, 0, 6, 4, 0, 6, 'door east lower shut')
      fill(4, 1, 6, 4, 1, 6, 'door east upper shut')
      fill(6, 0, 8, 6, 0, 8, 'door north lower shut')
      fill(6, 1, 8, 6, 1, 8, 'door north upper shut')
    }
  },
  pen: {
    chunk: [-1, -2],
    goal: [7.5, 0, 7.5],
    build (fill) {
      fill(4, 0, 4, 10, 0, 10, 'fence')
      fill(5, 0, 5, 9, 0, 9, 'air')
      fill(7, 0, 10, 7, 0, 10, 'gate shut')
    }
  },
  tower: {
    chunk: [0, -2],
    goal: [7.5, 6, 7.5],
    build (fill) {
      fill(6, 0, 6, 8, 5, 8, 'stone')
      fill(7, 0, 5, 7, 5, 5, 'ladder')
    }
  },
  stairs: {
    chunk: [1, -1],
    goal: [6.5, 3, 7.5],
    build (fill) {
      for (let step = 0; step < 3; step++) {
        fill(3 + step, step, 6, 11 - 2 * step, step, 8, 'stone')
        fill(3 + step, step, 6, 3 + step, step, 8, 'stairs')
        fill(12 - 2 * step, step, 6, 12 - 2 * step, step, 8, 'slab')
      }
    }
  },
  rink: {
    chunk: [-2, 0],
    goal: [7.5, 0, 7.5],
    build: fill => fill(1, -1, 1, 14, -1, 14, 'ice')
  },
  island: {
    chunk: [-2, -1],
    goal: [7.5, 0, 7.5],
    build (fill) {
      fill(1, -3, 1, 13, -1, 13, 'water')
      fill(6, -3, 6, 8, -1, 8, 'dirt')
    }
  },
  gaps: {
    chunk: [0, 1],
    goal: [13.5, 3, 7.5],
    build (fill) {
      for (let step = 0; step < 3; step++) fill(1 + step, step, 7, 14, step, 7, 'stone')
      fill(6, 0, 7, 6, 2, 7, 'air')
      fill(10, 0, 7, 11, 2, 7, 'air')
    }
  },
  grove: {
    chunk: [-1, 1],
    goal: [7.5, 0, 7.5],
    build (fill) {
      for (const x of [4, 10]) {
        for (const z of [4, 10]) tree(fill, x, 0, z)
      }
    }
  }
}

/** Where each obstacle of the yard leads. All can be reached without digging or building. */
const GOALS = Object.fromEntries(Object.entries(OBSTACLES).map(([name, { chunk, goal }]) =>
  [name, { x: 16 * chunk[0] + goal[0], y: FLOOR + goal[1], z: 16 * chunk[1] + goal[2] }]))

/** A number from 0 up to 1 that depends only on the given integers. */
function random (...integers) {
  let hash = 0x811c9dc5
  for (const integer of integers) {
    hash = Math.imul(hash ^ integer, 0x85ebca6b)
    hash = Math.imul(hash ^ hash >>> 15, 0xc2b2ae35)
    hash ^= hash >>> 13
  }
  return (hash >>> 0) / 2 ** 32
}

/** Smooth noise from -1 to 1, with a bump about every `size` blocks. */
function noise (seed, size, x, z) {
  const blend = (from, to, share) => from + (to - from) * share * share * (3 - 2 * share)
  const cellX = Math.floor(x / size)
  const cellZ = Math.floor(z / size)
  const row = at => blend(random(seed, size, cellX, at), random(seed, size, cellX + 1, at), x / size - cellX)
  return 2 * blend(row(cellZ), row(cellZ + 1), z / size - cellZ) - 1
}

function groundHeight (seed, x, z) {
  const beyondYard = Math.max(Math.abs(x), Math.abs(z)) - YARD
  const wildness = Math.min(Math.max(beyondYard / 12, 0), 1)
  return FLOOR + Math.round(wildness * (9 * noise(seed, 28, x, z) + 2 * noise(seed, 7, x, z)))
}

/** Builds a chunk by calling `fill(x1, y1, z1, x2, y2, z2, key)` with coordinates within it. */
function generate (seed, chunkX, chunkZ, fill) {
  const roll = (...salt) => random(seed, chunkX, chunkZ, ...salt)
  const natural = (x, z) => groundHeight(seed, 16 * chunkX + x, 16 * chunkZ + z)
  const isYard = Math.max(Math.abs(16 * chunkX + 8), Math.abs(16 * chunkZ + 8)) < YARD
  const obstacles = Object.values(OBSTACLES)
  let obstacle = obstacles.find(({ chunk }) => chunk[0] === chunkX && chunk[1] === chunkZ)
  if (!isYard && roll(0) < 0.2 && natural(8, 8) > LAKE_SURFACE) obstacle = obstacles[Math.floor(roll(1) * obstacles.length)]
  const height = (x, z) => obstacle ? natural(8, 8) : natural(x, z)

  for (let x = 0; x < 16; x++) {
    for (let z = 0; z < 16; z++) {
      const top = height(x, z) - 1
      fill(x, 0, z, x, 0, z, 'bedrock')
      fill(x, 1, z, x, top - 3, z, 'stone')
      fill(x, top - 2, z, x, top, z, 'dirt')
      if (top >= LAKE_SURFACE) fill(x, top, z, x, top, z, 'grass')
      else fill(x, top + 1, z, x, LAKE_SURFACE, z, 'water')
    }
  }

  if (obstacle) {
    const floor = height(8, 8)
    obstacle.build((x1, y1, z1, x2, y2, z2, key) => fill(x1, floor + y1, z1, x2, floor + y2, z2, key))
  } else if (!isYard) {
    for (let count = 0; count < 2; count++) {
      const x = 2 + Math.floor(12 * roll(2, count))
      const z = 2 + Math.floor(12 * roll(3, count))
      if (height(x, z) > LAKE_SURFACE) tree(fill, x, height(x, z), z)
    }
  }
}

module.exports = { generate, FLOOR, GOALS }
