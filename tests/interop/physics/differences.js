// Where prismarine-physics departs from the game. docs/minecraft-physics.md gives the source for each.
// Each function says whether its difference can show in a tick, and is asked only about a tick that disagrees.

/** The blocks from `low` to `high` above the feet, before and after the tick. */
function blocks ({ world, before, ours }, low, high, margin) {
  return [before, ours].flatMap(({ at }) => world.around(at, low, high, margin))
}

const near = (tick, pattern, ...range) => blocks(tick, ...range).some(block => pattern.test(block.name))
const close = (a, b) => Math.abs(a - b) < 0.001
const samePlace = ({ ours, theirs }) => ours.at.every((axis, index) => close(axis, theirs.at[index]))
const sameHeight = ({ ours, theirs }) => close(ours.at[1], theirs.at[1])
const sameLevelPlace = ({ ours, theirs }) => close(ours.at[0], theirs.at[0]) && close(ours.at[2], theirs.at[2])
const meetsWall = ({ ours, theirs }) => ours.hitWall || theirs.hitWall
const isFlowing = tick => blocks(tick, 0, 1.8, 1).some(block => block.name === 'water' && block.metadata > 0)
/** The two are stopped along different axes, or step differently. */
const isCorner = ({ ours, theirs }) => [0, 2].some(axis => (ours.velocity[axis] === 0) !== (theirs.velocity[axis] === 0))
const FLUID = /water|lava|bubble/

const isModernFluid = tick => tick.since('1.13') && near(tick, FLUID, 0, 1.8)

/** Whether sockbot ends the tick in the same place, with the reference's speed sideways times this. */
function isScaled (tick, factor) {
  const { ours, theirs } = tick
  return samePlace(tick) && [0, 2].every(axis => Math.abs(ours.velocity[axis] - theirs.velocity[axis] * factor) < 1e-5)
}

const DIFFERENCES = {
  'walking on slime': tick => near(tick, /slime/, -0.2, 0) && tick.ours.onGround &&
    isScaled(tick, 0.4 + 0.2 * Math.abs(tick.before.velocity[1]) * (Math.abs(tick.before.velocity[1]) < 0.1)),

  'soul sand and honey': tick => tick.since('1.15') && near(tick, /soul_sand|honey/, -1, 0) &&
    (isScaled(tick, 0.4) || isScaled(tick, 1 / 0.4) || (tick.input.keys.jump && tick.before.onGround && near(tick, /honey/, -1, 0))),

  'sliding down honey': tick => near(tick, /honey/, 0, 1.8) && !tick.ours.onGround && samePlace(tick),

  'the ground that counts': tick => tick.since('1.15') && (tick.before.onGround || tick.ours.onGround) && sameHeight(tick) &&
    near(tick, /ice|slime/, -1, 0, 0.3) && new Set(blocks(tick, -1, -0.1, 0.3).map(block => block.name)).size > 1,

  'the order of axes': tick => tick.since('1.14') && meetsWall(tick) && isCorner(tick),

  'coming down from a step': tick => tick.since('1.14') && sameLevelPlace(tick) && tick.theirs.onGround &&
    tick.ours.at[1] < tick.theirs.at[1] && tick.ours.at[1] < tick.before.at[1] && near(tick, /slab|stairs|snow|table|carpet/, -0.5, 0.5),

  'stepping under a roof': tick => tick.before.onGround && tick.theirs.hitWall && !tick.ours.hitWall &&
    tick.ours.at[1] < tick.theirs.at[1] && near(tick, /stone/, 2, 2),

  'jumping while knocked up': ({ since, input, before }) => since('1.21.2') && before.onGround && input.keys.jump &&
    input.knockback?.[1] > 0.21,

  'brushing a cobweb': tick => tick.since('1.19.4') && tick.ours.isSnared && !tick.theirs.isSnared && samePlace(tick) &&
    !tick.world.around(tick.ours.at, 0.001, tick.before.height - 0.001, -0.001).some(block => block.name === 'cobweb'),

  'sneaking at an edge': tick => tick.input.keys.sneak && !sameLevelPlace(tick) &&
    blocks(tick, -0.6, -0.6, 0.3).some(block => block.shapes.length === 0 || block.name !== 'stone'),

  'small speeds': ({ since, input, before, ours, theirs }) => {
    const [east, , south] = input.knockback ?? before.velocity
    const isDropped = speed => speed !== 0 && Math.abs(speed) < 0.003
    return since('1.21.5') && Math.hypot(east, south) >= 0.003 && [east, south].some(isDropped) &&
      ours.at.every((axis, index) => Math.abs(axis - theirs.at[index]) < 0.0031)
  },

  'climbing out of lava': tick => tick.ours.inLava && tick.theirs.velocity[1] === 0.3 && samePlace(tick),

  'water under a block': tick => tick.ours.inWater && sameHeight(tick) && blocks(tick, 0, 1.8, 1).some(({ position, boundingBox }) =>
    boundingBox !== 'empty' && /water|bubble/.test(tick.world.getBlock(position.offset(0, -1, 0)).name)),

  'slow falling in water': tick => tick.effects.slowFalling && tick.ours.velocity[1] === -0.003 && samePlace(tick),

  'entering a current': tick => !tick.theirs.inWater && tick.ours.inWater && samePlace(tick) && isFlowing(tick),

  'currents': tick => tick.since('1.13') && isFlowing(tick),

  'the surface of a fluid': tick => isModernFluid(tick) &&
    [tick.before, tick.ours].some(({ at }) => !tick.world.around(at, 0.52, 0.52, -0.1).some(block => FLUID.test(block.name))),

  'diving and swimming': tick => tick.since('1.13') && tick.before.inWater &&
    (tick.input.keys.sneak || tick.ours.isSprinting || tick.before.height < 1),

  'bubble columns': tick => near(tick, /bubble/, 0, 1.8) && samePlace(tick) &&
    (tick.since('1.21.2') || near(tick, /air/, 1, 2.8))
}

module.exports = { DIFFERENCES }
