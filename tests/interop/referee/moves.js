// Judges a player's movement. "moved too quickly", "moved wrongly", "moved into a block" and "floating too long" have the
// vanilla server's limits. Vanilla trusts the ground flag and only logs a flood of moves; here both are objections.
const { STEP_HEIGHT, bodyBox, grow, hull, overlaps, difference, replay } = require('./boxes')

const MOST_SQUARED_DISTANCE_A_MOVE = 100
/** How far a player may end up from where the server's replay of its move does. Height is not compared. */
const MOST_DISAGREEMENT = 0.25
const MOST_FLOATING_TICKS = 80
/** Sinking more slowly than this, in blocks a move, is floating. */
const SLOWEST_FALL = 0.03125
/** The game's client sends at most a move a tick. A player may be this many ahead of the clock. */
const HEAD_START = 10
/** Moves that a busy machine has held up arrive together, so this many unused ticks can be made up for. */
const MOST_SAVED_TICKS = 200
/** Vanilla asks again each second for ever. This leaves a busy machine ample time. */
const TICKS_TO_CONFIRM = 200
/** The game's client does not report a move shorter than this. */
const UNREPORTED = 0.03
/** A client needs two ticks to notice the floor after a teleport. */
const MOST_MOVES_TO_LAND = 5
const STANDING_HEIGHT = Math.fround(1.8)

const show = point => point.map(value => value.toFixed(3)).join(' ')

class Moves {
  position = [0, 0, 0]
  yaw = 0
  pitch = 0
  onGround = false
  isSneaking = false
  isSprinting = false
  #teleportId = 0
  #ticksUnconfirmed = null
  #tickStart = this.position
  #movesThisTick = 0
  #allowance = HEAD_START
  #isFloating = false
  #floatingTicks = 0
  #movesDenyingGround = 0

  constructor (player) {
    this.player = player
    this.world = player.world
  }

  get isAwaitingTeleport () {
    return this.#ticksUnconfirmed !== null
  }

  teleport (position) {
    this.position = position
    this.#tickStart = position
    this.#ticksUnconfirmed = 0
    this.#movesDenyingGround = 0
    this.#isFloating = false
    // The answer to a teleport is a move of its own.
    this.#allowance++
    const [x, y, z] = position
    const flags = this.player.from('1.21.2') ? {} : 0
    this.player.client.write('position', { teleportId: ++this.#teleportId, x, y, z, dx: 0, dy: 0, dz: 0, yaw: this.yaw, pitch: this.pitch, flags })
  }

  confirm ({ teleportId }) {
    if (teleportId === this.#teleportId && this.isAwaitingTeleport) this.#ticksUnconfirmed = null
    else if (teleportId >= this.#teleportId) this.player.object('unconfirmed teleport', `it confirmed ${teleportId}, which is not waiting`)
  }

  /** `elapsed` is more than one tick when the referee itself was held up, and the moves of that time are still to be read. */
  tick (elapsed) {
    this.#tickStart = this.position
    this.#movesThisTick = 0
    this.#allowance = Math.min(this.#allowance, MOST_SAVED_TICKS) + elapsed
    if (this.player.from('1.9')) this.#countFloating()
    if (this.isAwaitingTeleport && ++this.#ticksUnconfirmed > TICKS_TO_CONFIRM) {
      this.player.object('unconfirmed teleport', `to ${show(this.position)}`)
      this.teleport(this.position)
    }
  }

  /** Takes any of the four movement packets. */
  move (packet) {
    const to = 'x' in packet ? [packet.x, packet.y, packet.z] : this.position
    const { yaw = this.yaw, pitch = this.pitch } = packet
    const onGround = packet.onGround ?? packet.flags.onGround
    if (![...to, yaw, pitch].every(Number.isFinite) || Math.abs(pitch) > 90) {
      this.player.object('invalid move', `to ${show(to)}, yaw ${yaw}, pitch ${pitch}`)
      return
    }
    this.yaw = yaw
    this.pitch = pitch
    if (--this.#allowance < 0) {
      this.player.object('too many moves', `more than ${HEAD_START} ahead of one a tick`)
      this.#allowance = HEAD_START
    }
    // 1.8 confirms a teleport by moving to it.
    if (!this.player.from('1.9') && 'x' in packet && Math.hypot(...difference(to, this.position)) < 0.5) this.#ticksUnconfirmed = null
    if (this.isAwaitingTeleport) return

    this.player.counts.moves++
    if (!this.#isSlowEnough(to) || !this.#isWayClear(to)) {
      this.teleport(this.position)
      return
    }
    this.#judgeGround(to, onGround)
    this.#judgeFloating(to)
    this.player.counts.blocksTravelled += Math.hypot(...difference(to, this.position))
    this.position = to
    this.onGround = onGround
  }

  /** The height of the pose that the server gives the player. From 1.14 it ducks or crawls where it cannot stand. */
  get height () {
    const { from } = this.player
    if (from('1.13') && this.isSprinting && this.#touches('water')) return Math.fround(0.6)
    if (!from('1.14')) return this.isSneaking && from('1.9') ? Math.fround(1.65) : STANDING_HEIGHT
    const poses = [this.isSneaking ? 1.5 : STANDING_HEIGHT, 1.5, Math.fround(0.6)]
    return poses.find(height => !this.#collides(bodyBox(this.position, height))) ?? poses[0]
  }

  #touches (key) {
    return this.world.some(bodyBox(this.position, STANDING_HEIGHT), block => block.key === key)
  }

  #collides (box) {
    return this.world.shapesNear(box).some(shape => overlaps(box, shape))
  }

  #isSlowEnough (to) {
    const distance = Math.hypot(...difference(to, this.#tickStart))
    if (distance ** 2 <= MOST_SQUARED_DISTANCE_A_MOVE * ++this.#movesThisTick) return true
    this.player.object('moved too quickly', `${show(this.#tickStart)} to ${show(to)}`)
    return false
  }

  #isWayClear (to) {
    const wanted = difference(to, this.position)
    if (wanted.every(part => part === 0)) return true
    const { height } = this
    const before = bodyBox(this.position, height)
    const after = bodyBox(to, height)
    const swept = hull(before, after)
    const shapes = this.world.shapesNear(swept.with(4, swept[4] + STEP_HEIGHT))

    const isZFirst = this.player.from('1.14') && Math.abs(wanted[0]) < Math.abs(wanted[2])
    const made = replay(before, shapes, wanted, { order: isZFirst ? [1, 2, 0] : [1, 0, 2], onGround: this.onGround })
    const isWrong = Math.hypot(wanted[0] - made[0], wanted[2] - made[2]) > MOST_DISAGREEMENT
    const margin = this.player.from('1.13') ? 1e-5 : 0.0625
    const innerBefore = grow(before, -margin)
    const innerAfter = grow(after, -margin)
    const isInside = shapes.some(shape => overlaps(innerAfter, shape) && !overlaps(innerBefore, shape))
    if (!isWrong && !isInside) return true
    this.player.objectUnlessChanged(swept, isWrong ? 'moved wrongly' : 'moved into a block', `${show(this.position)} to ${show(to)}`)
    return false
  }

  #judgeGround (to, onGround) {
    // The game moves down before it moves sideways, so a player that steps off an edge is on the ground for that tick.
    const sole = bodyBox(to, 0)
    const footing = grow(hull(sole, bodyBox(this.position.with(1, to[1]), 0)), UNREPORTED)
    if (onGround && !this.#collides(footing)) {
      this.player.objectUnlessChanged(footing, 'false on_ground', `nothing is under ${show(to)}`)
    }

    const isDenying = !onGround && to[1] === this.position[1] && this.#collides(sole.with(1, to[1] - 1e-5)) &&
      !this.#touches('water') && !this.#touches('ladder')
    this.#movesDenyingGround = isDenying ? this.#movesDenyingGround + 1 : 0
    if (this.#movesDenyingGround === MOST_MOVES_TO_LAND + 1) {
      this.player.objectUnlessChanged(footing, 'false on_ground', `it stands at ${show(to)}, but says that it is in the air`)
    }
  }

  #judgeFloating (to) {
    const around = grow(bodyBox(to, STANDING_HEIGHT), 0.0625)
    const isInAir = !this.world.some(around.with(1, around[1] - 0.55), block => block.key !== 'air')
    if (this.player.from('1.9')) {
      this.#isFloating = isInAir && to[1] - this.position[1] >= -SLOWEST_FALL
    } else {
      // 1.8 counts moves rather than ticks, falling ones too.
      this.#isFloating = isInAir
      this.#countFloating()
    }
  }

  #countFloating () {
    this.#floatingTicks = this.#isFloating ? this.#floatingTicks + 1 : 0
    if (this.#floatingTicks === MOST_FLOATING_TICKS + 1) this.player.object('floating too long', `at ${show(this.position)}`)
  }
}

module.exports = { Moves }
