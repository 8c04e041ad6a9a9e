// The blocks of the referee's world. Their shapes and hardness are written out here, because sockbot takes its own from
// minecraft-data, and a fault in that data should show.
const CUBE = [[0, 0, 0, 1, 1, 1]]
const SIDES = { north: [0, -1], south: [0, 1], west: [-1, 0], east: [1, 0] }
const DOOR_THICKNESS = 3 / 16
const FENCE_POST = [0.375, 0, 0.375, 0.625, 1.5, 0.625]
const FENCE_RAILS = {
  north: [0.375, 0, 0, 0.625, 1.5, 0.375],
  south: [0.375, 0, 0.625, 0.625, 1.5, 1],
  west: [0, 0, 0.375, 0.375, 1.5, 0.625],
  east: [0.625, 0, 0.375, 1, 1.5, 0.625]
}

/** An upright panel at the back of a block that faces `facing`. */
function panel (facing, thickness) {
  return [{
    north: [0, 0, 1 - thickness, 1, 1, 1],
    south: [0, 0, 0, 1, 1, thickness],
    west: [1 - thickness, 0, 0, 1, 1, 1],
    east: [0, 0, 0, thickness, 1, 1]
  }[facing]]
}

/** From 1.13, the id of a block's default state with some properties changed. */
function stateId (block, properties) {
  let id = block.defaultState
  let stride = 1
  for (const { name, values = ['true', 'false'], num_values: count } of block.states.toReversed()) {
    if (name in properties) {
      const current = Math.floor((block.defaultState - block.minStateId) / stride) % count
      id += (values.indexOf(String(properties[name])) - current) * stride
    }
    stride *= count
  }
  return id
}

/**
 * The blocks of a version by key, such as `stone` or `door north lower open`. `legacy` is the id and metadata before
 * 1.13, `state` what the wire carries, and `toggled` the key of what a right click makes of it.
 */
function blocksOf (data) {
  const blocks = {}
  function add (key, name, legacy, { properties = {}, ...traits }) {
    const state = data.version['>=']('1.13') ? stateId(data.blocksByName[name], properties) : legacy[0] * 16 + legacy[1]
    blocks[key] = { key, name, state, index: Object.keys(blocks).length, shapes: CUBE, ...traits }
  }

  add('air', 'air', [0, 0], { shapes: [], isReplaceable: true })
  add('water', 'water', [9, 0], { shapes: [], isReplaceable: true })
  add('bedrock', 'bedrock', [7, 0], { hardness: Infinity, holdsFence: true })
  const rock = { tool: 'pickaxe', needsTool: true, drop: 'cobblestone', holdsFence: true }
  add('stone', 'stone', [1, 0], { hardness: 1.5, ...rock })
  add('cobblestone', 'cobblestone', [4, 0], { hardness: 2, ...rock })
  const soil = { tool: 'shovel', drop: 'dirt', holdsFence: true }
  add('dirt', 'dirt', [3, 0], { hardness: 0.5, ...soil })
  add('grass', 'grass_block', [2, 0], { hardness: 0.6, ...soil })
  add('ice', 'ice', [79, 0], { hardness: 0.5, tool: 'pickaxe' })
  add('leaves', 'oak_leaves', [18, 0], { hardness: 0.2 })

  const wood = { hardness: 2, tool: 'axe' }
  add('log', 'oak_log', [17, 0], { ...wood, drop: data.version['>=']('1.13') ? 'oak_log' : 'log', holdsFence: true })
  add('slab', 'oak_slab', [126, 0], { ...wood, shapes: [[0, 0, 0, 1, 0.5, 1]] })
  add('stairs', 'oak_stairs', [53, 0], {
    ...wood,
    properties: { facing: 'east' },
    shapes: [[0, 0, 0, 1, 0.5, 1], [0.5, 0.5, 0, 1, 1, 1]]
  })
  add('ladder', 'ladder', [65, 2], {
    ...wood,
    hardness: 0.4,
    properties: { facing: 'north' },
    shapes: panel('north', data.version['>=']('1.9') ? 3 / 16 : 2 / 16)
  })

  for (const open of [false, true]) {
    const now = open ? 'open' : 'shut'
    const next = open ? 'shut' : 'open'
    add(`gate ${now}`, 'oak_fence_gate', [107, open ? 4 : 0], {
      ...wood,
      properties: { facing: 'south', open },
      shapes: open ? [] : [[0, 0, 0.375, 1, 1.5, 0.625]],
      toggled: `gate ${next}`,
      holdsFence: true
    })
    for (const { facing, swung, metadata } of [{ facing: 'east', swung: 'south', metadata: 0 }, { facing: 'north', swung: 'east', metadata: 3 }]) {
      for (const half of ['lower', 'upper']) {
        add(`door ${facing} ${half} ${now}`, 'oak_door', [64, half === 'upper' ? 8 : metadata + (open ? 4 : 0)], {
          ...wood,
          hardness: 3,
          properties: { facing, half, open, hinge: 'left' },
          shapes: panel(open ? swung : facing, DOOR_THICKNESS),
          toggled: `door ${facing} ${half} ${next}`,
          otherHalf: half === 'upper' ? -1 : 1
        })
      }
    }
  }

  for (let bits = 0; bits < 16; bits++) {
    const joined = Object.keys(SIDES).filter((_, bit) => bits >> bit & 1)
    add(['fence', ...joined].join(' '), 'oak_fence', [85, 0], {
      ...wood,
      properties: Object.fromEntries(joined.map(side => [side, true])),
      shapes: [FENCE_POST, ...joined.map(side => FENCE_RAILS[side])],
      holdsFence: true
    })
  }
  return blocks
}

module.exports = { blocksOf, SIDES }
