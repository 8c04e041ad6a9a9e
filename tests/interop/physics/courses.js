// Seeded random courses: a walled yard of blocks, a player's effects, and the keys and pushes of each tick.
const TICKS = 200
/** The yard reaches this far from 0 in x and z. */
const REACH = 9
/** The y of its floor's top. */
const FLOOR = 64
/** The game knows this many angles. */
const ANGLES = 65536

function generator (seed) {
  let state = Math.imul(seed + 1, 0x9e3779b1)
  const fraction = () => {
    state = (state + 0x6d2b79f5) | 0
    let bits = Math.imul(state ^ (state >>> 15), state | 1)
    bits ^= bits + Math.imul(bits ^ (bits >>> 7), bits | 61)
    return ((bits ^ (bits >>> 14)) >>> 0) / 2 ** 32
  }
  const between = (low, high) => low + Math.floor(fraction() * (high - low + 1))
  return { fraction, between, chance: share => fraction() < share, pick: list => list[between(0, list.length - 1)] }
}

/** The states that courses are built of. One that a version lacks is undefined. */
function palette (data, Block) {
  const isOld = data.isOlderThan('1.13')
  const state = (name, properties, oldName = name, metadata = 0) => {
    const type = data.blocksByName[isOld ? oldName : name]
    if (!type) return undefined
    if (isOld) return type.id << 4 | metadata
    const usual = Block.fromStateId(type.defaultState, 0).getProperties()
    for (let id = type.minStateId; id <= type.maxStateId; id++) {
      const own = Block.fromStateId(id, 0).getProperties()
      if (Object.entries({ ...usual, ...properties }).every(([key, value]) => String(own[key]) === String(value))) return id
    }
    throw new Error(`no such state of ${name}`)
  }
  const present = states => states.filter(it => it !== undefined)
  return {
    stone: state('stone'),
    slippery: present([state('ice'), state('packed_ice'), state('blue_ice')]),
    slime: state('slime_block', {}, 'slime'),
    sticky: present([state('soul_sand'), state('honey_block')]),
    cobweb: state('cobweb', {}, 'web'),
    lava: state('lava'),
    water: [0, 1, 2, 3, 4, 5, 6, 7].map(level => state('water', { level }, 'water', level)),
    bubbles: present([true, false].map(drag => state('bubble_column', { drag }))),
    ladders: ['north', 'south', 'west', 'east'].map((facing, index) => state('ladder', { facing }, 'ladder', 2 + index)),
    shapes: [
      state('oak_slab', { type: 'bottom' }, 'wooden_slab'),
      state('oak_slab', { type: 'top' }, 'wooden_slab', 8),
      state('white_carpet', {}, 'carpet'),
      state('snow', { layers: 4 }, 'snow_layer', 3),
      state('enchanting_table'),
      state('oak_stairs', { facing: 'east' }),
      ...isOld ? [] : [state('oak_fence'), state('oak_stairs', { facing: 'north', half: 'top' }), state('iron_bars')]
    ]
  }
}

/** Each adds something to a yard. `put` sets one block, and `patch` visits a random rectangle. */
const FEATURES = {
  hills ({ random, blocks, put, patch }) {
    for (let hill = 0; hill < 8; hill++) {
      const height = random.between(1, 2)
      patch(3, (x, z) => { for (let y = 0; y < height; y++) put(x, y, z, blocks.stone) })
    }
  },
  shapes ({ random, blocks, put, patch }) {
    for (let count = 0; count < 30; count++) {
      const shape = random.pick(blocks.shapes)
      patch(2, (x, z) => put(x, 0, z, shape))
    }
  },
  roofs ({ blocks, put, patch }) {
    for (let count = 0; count < 5; count++) patch(5, (x, z) => put(x, 2, z, blocks.stone))
  },
  pits ({ put, patch }) {
    for (let count = 0; count < 6; count++) patch(4, (x, z) => put(x, -1, z, 0))
  },
  ice ({ random, blocks, put, patch }) {
    for (let count = 0; count < 5; count++) {
      const ice = random.pick(blocks.slippery)
      patch(8, (x, z) => put(x, -1, z, ice))
    }
  },
  slime ({ blocks, put, patch }) {
    for (let count = 0; count < 3; count++) patch(5, (x, z) => put(x, -1, z, blocks.slime))
  },
  sticky ({ random, blocks, put, patch }) {
    for (let count = 0; count < 4; count++) {
      const block = random.pick(blocks.sticky)
      // The reference looks one block too low for these, so they are two deep.
      patch(5, (x, z) => [-1, -2].forEach(y => put(x, y, z, block)))
    }
  },
  cobwebs ({ random, blocks, put, patch }) {
    for (let count = 0; count < 8; count++) patch(1, (x, z) => put(x, random.between(0, 2), z, blocks.cobweb))
  },
  ladders ({ blocks, put, patch }) {
    const sides = [[0, -1], [0, 1], [-1, 0], [1, 0]]
    for (let count = 0; count < 12; count++) {
      patch(1, (x, z) => {
        for (let y = 0; y < 4; y++) {
          put(x, y, z, blocks.stone)
          sides.forEach(([east, south], side) => put(x + east, y, z + south, blocks.ladders[side]))
        }
      })
    }
  },
  pools ({ random, blocks, put, patch }) {
    for (let count = 0; count < 3; count++) {
      const fluid = random.pick([blocks.water[0], blocks.water[0], blocks.lava, ...blocks.bubbles])
      patch(7, (x, z) => { for (let y = -4; y < 0; y++) put(x, y, z, fluid) })
    }
  },
  stream ({ random, blocks, put }) {
    const start = random.between(-REACH + 1, 0)
    for (let z = -2; z <= 2; z++) {
      put(start - 1, 0, z, blocks.stone)
      blocks.water.forEach((water, level) => put(start + level, 0, z, water))
    }
  }
}

function yard (random, blocks) {
  const cells = new Map()
  const set = (x, y, z, state) => cells.set(`${x},${FLOOR + y},${z}`, state)
  for (let x = -REACH; x <= REACH; x++) {
    for (let z = -REACH; z <= REACH; z++) {
      const top = Math.max(Math.abs(x), Math.abs(z)) === REACH ? 8 : -1
      for (let y = -5; y <= top; y++) set(x, y, z, blocks.stone)
    }
  }
  const put = (x, y, z, state) => { if (Math.max(Math.abs(x), Math.abs(z)) < REACH) set(x, y, z, state) }
  const patch = (size, visit) => {
    const [west, north] = [random.between(-REACH, REACH - 1), random.between(-REACH, REACH - 1)]
    const [width, length] = [random.between(Math.ceil(size / 2), size), random.between(Math.ceil(size / 2), size)]
    for (let x = west; x < west + width; x++) for (let z = north; z < north + length; z++) visit(x, z)
  }
  for (let count = random.between(1, 3); count > 0; count--) {
    random.pick(Object.values(FEATURES))({ random, blocks, put, patch })
  }
  return cells
}

function inputs (random) {
  const all = []
  while (all.length < TICKS) {
    const keys = {
      forward: random.chance(0.8),
      back: random.chance(0.1),
      left: random.chance(0.2),
      right: random.chance(0.2),
      jump: random.chance(0.35),
      sneak: random.chance(0.15),
      sprint: random.chance(0.4)
    }
    const angle = random.between(0, ANGLES - 1)
    // The game rounds an angle down to one that it knows, which `angle` is.
    const input = { keys, yaw: (angle + 0.5) * 360 / ANGLES, radians: angle * 2 * Math.PI / ANGLES }
    const knockback = [random.fraction() - 0.5, random.fraction() * 0.5, random.fraction() - 0.5]
    all.push(random.chance(0.08) ? { ...input, knockback } : input)
    for (let count = random.between(2, 24); count > 0; count--) all.push(input)
  }
  return all.slice(0, TICKS)
}

function course (seed, data, blocks) {
  const random = generator(seed)
  const cells = yard(random, blocks)
  const effects = {
    speed: Math.fround(0.1) * (random.chance(0.2) ? random.pick([0.7, 1.2, 1.4]) : 1),
    jumpBoost: random.chance(0.1) ? random.between(1, 3) : 0,
    levitation: random.chance(0.02) && data.isNewerOrEqualTo('1.9') ? 1 : 0,
    slowFalling: random.chance(0.05) && data.isNewerOrEqualTo('1.13'),
    dolphinsGrace: random.chance(0.1) && data.isNewerOrEqualTo('1.13')
  }
  const start = [random.fraction() * 8 - 4, FLOOR + 4, random.fraction() * 8 - 4]
  return { cells, effects, start, inputs: inputs(random) }
}

module.exports = { course, palette }
