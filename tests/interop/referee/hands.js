// Judges and carries out digging, placing, opening doors and hitting.
const { blockBox, bodyBox, overlaps } = require('./boxes')

const START_DIGGING = 0
const CANCEL_DIGGING = 1
const FINISH_DIGGING = 2
/** Vanilla breaks a block at once if the client finishes with this share of the work done. */
const LEAST_PROGRESS = 0.7
const IRON_TOOL_SPEED = 6
const FACES = [[0, -1, 0], [0, 1, 0], [0, 0, -1], [0, 0, 1], [-1, 0, 0], [1, 0, 0]]
const HURT_STATUS = 2

const show = ({ x, y, z }) => `${x} ${y} ${z}`

class Hands {
  #digging = null

  constructor (player) {
    this.player = player
    this.world = player.world
  }

  #blockAt ({ x, y, z }) {
    return this.world.at(x, y, z)
  }

  #holdsToolFor (block) {
    return this.player.inventory.held?.name === `iron_${block.tool}`
  }

  /** The share of a block that a tick of digging breaks. */
  #digRate (block) {
    const { position: [x, y, z], onGround } = this.player.moves
    const hasTool = this.#holdsToolFor(block)
    let speed = hasTool ? IRON_TOOL_SPEED : 1
    if (this.world.at(Math.floor(x), Math.floor(y + 1.62), Math.floor(z)).key === 'water') speed /= 5
    if (!onGround) speed /= 5
    return speed / block.hardness / (hasTool || !block.needsTool ? 30 : 100)
  }

  dig ({ status, location, sequence }) {
    if (status > FINISH_DIGGING) return
    const block = this.#blockAt(location)
    let isAllowed = true
    if (status === CANCEL_DIGGING) this.#digging = null
    else if (status === START_DIGGING) isAllowed = this.#start(location, block)
    else isAllowed = this.#finish(location, block)

    if (!isAllowed) this.player.sendBlock(location)
    if (this.player.from('1.14.4')) {
      const { state } = this.#blockAt(location)
      this.player.client.write('acknowledge_player_digging', { sequenceId: sequence, location, block: state, status, successful: isAllowed })
    }
  }

  #start (location, block) {
    if (!this.player.aim.judge(blockBox(location), `${block.key} at ${show(location)}`) || block.isReplaceable) return false
    // The packet may have lain unread since the referee last looked at the clock.
    this.#digging = { place: show(location), since: this.player.game.previousTick, rate: this.#digRate(block) }
    if (this.#digging.rate >= 1) this.#break(location, block)
    return true
  }

  #finish (location, block) {
    const digging = this.#digging
    const what = `${block.key} at ${show(location)}`
    this.#digging = null
    if (block.isReplaceable || !this.player.aim.judge(blockBox(location), what)) return false
    if (digging?.place !== show(location)) {
      this.player.objectUnlessChanged(blockBox(location), 'dug too fast', `it finished ${what} without starting`)
      return false
    }
    const progress = Math.max(digging.rate, this.#digRate(block)) * (this.player.game.tick - digging.since + 1)
    if (progress < LEAST_PROGRESS) {
      this.player.objectUnlessChanged(blockBox(location), 'dug too fast', `${what} was ${Math.round(100 * progress)}% done`)
      return false
    }
    this.#break(location, block)
    return true
  }

  #break (location, block) {
    this.player.counts.dug++
    this.world.set(location, this.world.blocks.air)
    if (block.otherHalf) this.world.set({ ...location, y: location.y + block.otherHalf }, this.world.blocks.air)
    if (block.drop && (!block.needsTool || this.#holdsToolFor(block))) this.player.inventory.add(block.drop)
  }

  /** A right click on a block. */
  use ({ location, direction, hand, cursorX, cursorY, cursorZ, sequence }) {
    // 1.8 has no packet of its own for using an item in the air.
    if (direction === -1 && !this.player.from('1.9')) return
    const block = this.#blockAt(location)
    const what = `${block.key} at ${show(location)}`
    const hit = [cursorX, cursorY, cursorZ].map(part => this.player.from('1.11') ? part : part / 16)
    // Vanilla allows half a block more, and the corner 0 0 0, which is what a client sends that has no hit point.
    if (!FACES[direction] || !hit.every(part => part > -1e-4 && part < 1 + 1e-4) || hit.every(part => part === 0)) {
      this.player.object('false hit point', `${hit.join(' ')} on face ${direction} of ${what}`)
      return
    }
    const [dx, dy, dz] = FACES[direction]
    const beside = { x: location.x + dx, y: location.y + dy, z: location.z + dz }
    const { moves, inventory, aim } = this.player
    const isMainHand = hand !== 1 && hand !== 'off_hand'
    if (aim.judge(blockBox(location), what) && !moves.isAwaitingTeleport && isMainHand) {
      if (block.isReplaceable) this.player.objectUnlessChanged(blockBox(location), 'false hit point', `it clicked ${what}`)
      else if (block.toggled && !(moves.isSneaking && inventory.held)) this.#toggle(location, block)
      else this.#place(beside)
    }
    this.player.sendBlock(location)
    this.player.sendBlock(beside)
    if (this.player.from('1.19')) this.player.client.write('acknowledge_player_digging', { sequenceId: sequence })
  }

  #toggle (location, block) {
    this.player.counts.doorsUsed++
    this.world.set(location, this.world.blocks[block.toggled])
    if (block.otherHalf) {
      const other = { ...location, y: location.y + block.otherHalf }
      this.world.set(other, this.world.blocks[this.#blockAt(other).toggled])
    }
  }

  #place (location) {
    const { inventory, game } = this.player
    const block = this.world.blocks[inventory.held?.name.replace('oak_', '')]
    if (!block || !this.#blockAt(location).isReplaceable || !this.world.hasHeight(location.y)) return
    const bodies = [...game.players].map(({ moves }) => bodyBox(moves.position, moves.height))
    if (bodies.some(body => overlaps(body, blockBox(location)))) return
    this.player.counts.placed++
    inventory.spendHeld()
    this.world.set(location, block)
  }

  /** A blow, or a right click, on an entity. */
  touch (entityId, isBlow) {
    const dummy = this.player.game.dummies.find(it => it.entityId === entityId)
    if (!dummy) {
      this.player.object('entity out of reach', `there is no entity ${entityId}`)
      return
    }
    if (!this.player.aim.judge(bodyBox(dummy.position, 1.95), `zombie ${entityId}`, { isEntity: true }) || !isBlow) return
    this.player.counts.blows++
    if (this.player.from('1.19.4')) this.player.client.write('damage_event', { entityId, sourceTypeId: 0, sourceCauseId: 0, sourceDirectId: 0 })
    else this.player.client.write('entity_status', { entityId, entityStatus: HURT_STATUS })
  }
}

module.exports = { Hands }
