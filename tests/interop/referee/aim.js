// Judges whether a player can reach what it digs, uses or hits, and looks at it. Vanilla servers allow 5.5 to 8 blocks for a
// block and 4 to 6 for an entity, by version, and ignore the head. The limits here are the game client's, which are tighter.
const { grow, hull, distanceTo, rayTo } = require('./boxes')

const BLOCK_REACH = 4.5
const ENTITY_REACH = 3
/** Covers a move that is made but not yet reported. */
const REACH_SLACK = 0.35
const AIM_SLACK = 0.1
const TICKS_TO_TURN = 40

class Aim {
  /** The game's client reports its head after the click of the same tick, so a miss waits here for the next move. */
  #misses = []

  constructor (player) {
    this.player = player
  }

  /** A pose changes a tick after its packet, so the eyes may be at the height of either. */
  #eyes () {
    const [x, y, z] = this.player.moves.position
    const heights = [1.62, this.player.from('1.14') ? 1.27 : 1.54]
    if (this.player.moves.height < 1) heights.push(0.4)
    return heights.map(height => [x, y + height, z])
  }

  /** Objects and returns false if the target is out of reach. Whether it was faced may be judged later. */
  judge (box, what, { isEntity = false } = {}) {
    const eyes = this.#eyes()
    const distance = Math.min(...eyes.map(eye => distanceTo(box, eye)))
    if (distance > (isEntity ? ENTITY_REACH : BLOCK_REACH) + REACH_SLACK) {
      this.player.object(isEntity ? 'entity out of reach' : 'block out of reach', `${what} is ${distance.toFixed(2)} from the eyes`)
      return false
    }
    const click = { box, what, isEntity, eyes, ticks: 0 }
    if (this.#fault(click)) this.#misses.push(click)
    return true
  }

  #fault ({ box, isEntity, eyes }) {
    const yaw = this.player.moves.yaw * Math.PI / 180
    const pitch = this.player.moves.pitch * Math.PI / 180
    const gaze = [-Math.sin(yaw) * Math.cos(pitch), -Math.sin(pitch), Math.cos(yaw) * Math.cos(pitch)]
    const target = grow(box, AIM_SLACK)
    const facing = eyes.filter(eye => rayTo(target, eye, gaze) < Infinity)
    if (facing.length === 0) return 'not facing'
    const isHidden = eye => this.player.world.shapesNear(hull(box, [...eye, ...eye]))
      .some(shape => rayTo(shape, eye, gaze) < rayTo(target, eye, gaze))
    return isEntity && facing.every(isHidden) ? 'through a wall' : null
  }

  /** Judges the waiting misses by the head as it is now. */
  settle () {
    const { yaw, pitch } = this.player.moves
    for (const click of this.#misses.splice(0)) {
      const fault = this.#fault(click)
      if (fault) this.player.object(fault, `${click.what}, with yaw ${yaw.toFixed(1)} and pitch ${pitch.toFixed(1)}`)
    }
  }

  tick () {
    if (this.#misses.length > 0 && ++this.#misses[0].ticks > TICKS_TO_TURN) this.settle()
  }
}

module.exports = { Aim }
