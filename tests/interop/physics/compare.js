// Compares sockbot's physics with prismarine-physics. It writes a course a line, and reads sockbot's trajectory on each:
// the test `trajectories_match_prismarine_physics` is the other end. It exits with 1 if the two disagree.
//
// The reference runs freely. It is put where sockbot is only after a tick in which one of `DIFFERENCES` applies.
const readline = require('node:readline')
const minecraftData = require('minecraft-data')
const prismarineBlock = require('prismarine-block')
const { Physics } = require('prismarine-physics')
const { Vec3 } = require('vec3')
const { course, palette } = require('./courses')
const { DIFFERENCES } = require('./differences')

const VERSIONS = ['1.8.9', '1.12.2', '1.13.2', '1.14.4', '1.16.5', '1.18.2', '1.20.4', '1.21.1', '1.21.11', '26.1']
const COURSES = 1000
const POSITION_TOLERANCE = 0.001
/** Speeds are held to less, so that a disagreement shows in the tick that causes it. */
const SPEED_TOLERANCE = 0.00001
/** The share of all ticks that the differences may excuse. */
const MOST_EXCUSED = 0.06
/** Each kind of tick must match this often, or the courses test less than they seem to. */
const LEAST_MATCHES = 100
const HALF_WIDTH = Math.fround(0.3)
const HEIGHT = Math.fround(1.8)
/** By their metadata. minecraft-data's are a sixteenth too thick for 1.8, and all face north. */
const OLD_LADDERS = { 2: [0, 0, 0.875, 1, 1, 1], 3: [0, 0, 0, 1, 1, 0.125], 4: [0.875, 0, 0, 1, 1, 1], 5: [0, 0, 0, 0.125, 1, 1] }

function version (name) {
  const data = minecraftData(name)
  const Block = prismarineBlock(name)
  const known = new Map()
  const blockOf = state => {
    if (!known.has(state)) {
      const block = Block.fromStateId(state, 0)
      if (block.name === 'ladder' && data.isOlderThan('1.9')) block.shapes = [OLD_LADDERS[block.metadata]]
      known.set(state, block)
    }
    return known.get(state)
  }
  return { name, data, blockOf, blocks: palette(data, Block), since: other => data.isNewerOrEqualTo(other) }
}

function worldOf (cells, { blockOf }) {
  const seen = new Map()
  const at = (x, y, z) => {
    const key = ((y + 512) * 1024 + x + 512) * 1024 + z + 512
    if (!seen.has(key)) {
      const { type, name, metadata, shapes, boundingBox, isWaterlogged } = blockOf(cells.get(`${x},${y},${z}`) ?? 0)
      seen.set(key, { type, name, metadata, shapes, boundingBox, isWaterlogged, position: new Vec3(x, y, z) })
    }
    return seen.get(key)
  }
  return {
    getBlock: ({ x, y, z }) => at(Math.floor(x), Math.floor(y), Math.floor(z)),
    /** The blocks that a player at `point` has within its width, from `low` to `high` above its feet. */
    around ([x, y, z], low, high, margin = 0) {
      const reach = HALF_WIDTH + margin
      const range = (from, to) => Array.from({ length: Math.floor(to) - Math.floor(from) + 1 }, (_, n) => Math.floor(from) + n)
      return range(x - reach, x + reach).flatMap(column => range(z - reach, z + reach).flatMap(row =>
        range(y + low, y + high).map(level => at(column, level, row))))
    }
  }
}

/** prismarine-physics, set up with the figures that it leaves to its user. */
class Reference {
  constructor (release, world, { effects, start }) {
    this.release = release
    this.world = world
    this.physics = Physics(release.data, world)
    this.physics.negligeableVelocity = release.since('1.9') ? 0.003 : 0.005
    this.physics.honeyblockJumpSpeed = 0.5
    this.physics.playerHalfWidth = HALF_WIDTH
    // `tick` scales the keys instead, since sneaking takes effect a tick late in newer releases.
    this.physics.sneakSpeed = 1
    const attributes = { [this.physics.movementSpeedAttribute]: { value: effects.speed, modifiers: [] } }
    this.player = { ...effects, attributes, depthStrider: 0, jumpTicks: 0, pitch: 0, pos: new Vec3(...start), vel: new Vec3(0, 0, 0) }
  }

  /** It has no poses and no rules for when a sprint ends, so it is told sockbot's. */
  tick ({ keys, radians, knockback }, before, after) {
    const { physics, player, release } = this
    physics.playerHeight = before.height
    const wasLow = before.height < HEIGHT
    const creeps = release.since('1.15') ? wasLow : keys.sneak || (release.since('1.14') && wasLow)
    const push = creeps ? 0.3 : 1
    const sprintsInAir = release.since('1.19.4') ? after.isSprinting : before.isSprinting
    physics.airborneAcceleration = 0.02 * (sprintsInAir ? 1.3 : 1) / (after.isSprinting ? 1.3 : 1)
    player.control = {
      forward: keys.forward * push,
      back: keys.back * push,
      left: keys.left * push,
      right: keys.right * push,
      jump: keys.jump,
      sneak: keys.sneak,
      sprint: after.isSprinting
    }
    player.yaw = Math.PI - radians
    if (knockback) player.vel = new Vec3(...knockback)
    physics.simulatePlayer(player, this.world)
    const { pos, vel, onGround, isCollidedHorizontally: hitWall, isInWeb, isInWater: inWater } = player
    return { at: pos.toArray(), velocity: vel.toArray(), onGround, hitWall, inWater, isSnared: isInWeb === true }
  }

  adopt (state) {
    const { at, velocity, onGround, isSnared: isInWeb, jumpDelay: jumpTicks } = state
    Object.assign(this.player, { pos: new Vec3(...at), vel: new Vec3(...velocity), onGround, isInWeb, jumpTicks })
  }
}

const apart = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2])

function agree (ours, theirs) {
  return apart(ours.at, theirs.at) <= POSITION_TOLERANCE && apart(ours.velocity, theirs.velocity) <= SPEED_TOLERANCE &&
    Math.abs(ours.at[1] - theirs.at[1]) <= SPEED_TOLERANCE && ours.onGround === theirs.onGround &&
    ours.isSnared === theirs.isSnared
}

/** What a tick puts to the test. */
function kindsOf ({ input, before, ours, world }) {
  const [feet, ground] = [0, -0.4].map(dy => world.getBlock(new Vec3(...ours.at).offset(0, dy, 0)).name)
  return {
    sprinting: ours.isSprinting,
    sneaking: input.keys.sneak,
    jumping: before.onGround && ours.at[1] > before.at[1] && input.keys.jump,
    stepping: before.onGround && ours.onGround && ours.at[1] > before.at[1],
    walls: ours.hitWall,
    knockback: input.knockback !== undefined,
    ice: ours.onGround && ground.endsWith('ice'),
    slime: ground.startsWith('slime'),
    'soul sand': ground === 'soul_sand',
    honey: ground === 'honey_block',
    ladders: feet === 'ladder',
    cobwebs: ours.isSnared,
    water: ours.inWater,
    currents: ours.inWater && feet === 'water' && world.getBlock(new Vec3(...ours.at)).metadata > 0,
    bubbles: feet === 'bubble_column',
    lava: ours.inLava
  }
}

function describe ({ effects, input, world, before, ours, theirs }) {
  const brief = fields => Object.entries(fields).filter(([, value]) => value).map(([name, value]) =>
    value === true ? name : `${name}=${[value].flat().map(number => +number.toFixed(6))}`).join(' ')
  const blocks = world.around(ours.at, -1, 1.8).filter(it => it.name !== 'air').map(it => `${it.name}@${it.position.toArray()}`)
  const lines = { input: brief({ ...input.keys, ...effects }), before: brief(before), ours: brief(ours), theirs: brief(theirs), blocks }
  return Object.entries(lines).map(([name, line]) => `  ${name}: ${line}`).join('\n')
}

function compare (release, plan, trajectory, tally) {
  const world = worldOf(plan.cells, release)
  const reference = new Reference(release, world, plan)
  let before = { at: plan.start, velocity: [0, 0, 0], onGround: false, isSprinting: false, height: HEIGHT }
  let isExact = true
  for (const [index, input] of plan.inputs.entries()) {
    const ours = trajectory[index]
    const theirs = reference.tick(input, before, ours)
    const tick = { since: release.since, effects: plan.effects, world, input, before, ours, theirs }
    if (agree(ours, theirs)) {
      tally.furthest = Math.max(tally.furthest, apart(ours.at, theirs.at))
      for (const [kind, applies] of Object.entries(kindsOf(tick))) tally.matched[kind] = (tally.matched[kind] ?? 0) + applies
    } else {
      const difference = Object.keys(DIFFERENCES).find(name => DIFFERENCES[name](tick))
      if (!difference) {
        return `tick ${index}\n${describe(tick)}`
      }
      tally.excused[difference] = (tally.excused[difference] ?? 0) + 1
      isExact = false
      reference.adopt(ours)
    }
    tally.ticks++
    before = ours
  }
  tally.exactCourses += isExact
}

async function main () {
  const releases = VERSIONS.map(version)
  const answers = readline.createInterface({ input: process.stdin })[Symbol.asyncIterator]()
  const tally = { ticks: 0, exactCourses: 0, furthest: 0, matched: {}, excused: {} }
  const faults = []
  for (let seed = 0; seed < COURSES; seed++) {
    const release = releases[seed % releases.length]
    const plan = course(seed, release.data, release.blocks)
    const blocks = [...plan.cells].map(([cell, state]) => [cell.split(',').map(Number), state])
    console.log(JSON.stringify({ version: release.name, blocks, effects: plan.effects, start: plan.start, inputs: plan.inputs }))
    const fault = compare(release, plan, JSON.parse((await answers.next()).value), tally)
    if (fault) faults.push(`course ${seed} on ${release.name}: ${fault}`)
  }
  const excused = Object.values(tally.excused).reduce((sum, count) => sum + count, 0)
  if (excused > MOST_EXCUSED * tally.ticks) faults.push(`the listed differences excuse ${excused} ticks, which is too many`)
  for (const [kind, count] of Object.entries(tally.matched)) {
    if (count < LEAST_MATCHES) faults.push(`only ${count} ticks with ${kind} match`)
  }
  console.error(tally, `${excused} excused, ${faults.length} faults`)
  for (const fault of faults.slice(0, 10)) console.error(fault)
  process.exit(faults.length > 0 ? 1 : 0)
}

main()
