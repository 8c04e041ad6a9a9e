// One connection: what it is sent, and which judge gets each of its packets.
const { Aim } = require('./aim')
const { Hands } = require('./hands')
const { Inventory } = require('./inventory')
const { FLOOR } = require('./land')
const { Moves } = require('./moves')
const { chunkKey } = require('./world')

const ATTACK = 1

class Player {
  #chunks = new Map()
  #centre = null

  constructor (game, client) {
    this.game = game
    this.client = client
    this.world = game.world
    this.counts = game.counts
    this.from = game.from
    this.moves = new Moves(this)
    this.aim = new Aim(this)
    this.hands = new Hands(this)
    this.inventory = new Inventory(this)
  }

  object (check, detail) {
    this.game.object({ player: this.client.username, check, detail })
  }

  /** Objects unless a block near `box` has only just changed, which the player may not have heard yet. */
  objectUnlessChanged (box, check, detail) {
    if (this.game.hasJustChanged(box)) this.counts.excused++
    else this.object(check, detail)
  }

  /** Players arrive on a grid in the middle of the yard, the first at 0.5, 0.5. */
  join (ordinal) {
    const { client } = this
    const before113 = { dimension: 0, difficulty: 0, maxPlayers: 100, levelType: 'default', hashedSeed: 0n, viewDistance: this.game.view }
    const login = { ...before113, ...this.world.data.loginPacket, entityId: 100 + ordinal, gameMode: 0, enforcesSecureChat: false }
    if (login.worldState) login.worldState = { ...login.worldState, gamemode: 'survival' }
    client.write('login', login)
    this.#teleport([0.5 - ordinal % 8, FLOOR, 0.5 - Math.floor(ordinal / 8) % 8])
    this.inventory.sendAll()
    for (const dummy of this.game.dummies) this.#sendZombie(dummy)
    client.write('update_health', { health: 20, food: 20, foodSaturation: 5 })
  }

  #teleport (position) {
    this.#sendChunksAround(position)
    this.moves.teleport(position)
  }

  #sendZombie ({ entityId, position }) {
    const [x, y, z] = position.map(part => this.from('1.9') ? part : 32 * part)
    const { id: type } = this.world.data.entitiesArray.find(({ name }) => name.toLowerCase() === 'zombie')
    const uuid = `00000000-0000-4000-8000-00000000000${entityId}`
    const still = { yaw: 0, pitch: 0, headPitch: 0, objectData: 0, velocity: { x: 0, y: 0, z: 0 }, metadata: [] }
    this.client.write(this.from('1.19') ? 'spawn_entity' : 'spawn_entity_living', { entityId, objectUUID: uuid, entityUUID: uuid, type, x, y, z, ...still })
  }

  #sendChunksAround (position) {
    const { client, game: { view } } = this
    const centreX = Math.floor(position[0] / 16)
    const centreZ = Math.floor(position[2] / 16)
    if (this.#centre === chunkKey(centreX, centreZ)) return
    this.#centre = chunkKey(centreX, centreZ)
    if (this.from('1.14')) client.write('update_view_position', { chunkX: centreX, chunkZ: centreZ })

    for (const [key, { chunkX, chunkZ }] of this.#chunks) {
      if (Math.max(Math.abs(chunkX - centreX), Math.abs(chunkZ - centreZ)) <= view + 1) continue
      this.#chunks.delete(key)
      if (this.from('1.9')) client.write('unload_chunk', { chunkX, chunkZ })
      else client.write('map_chunk', { x: chunkX, z: chunkZ, groundUp: true, bitMap: 0, chunkData: Buffer.alloc(0) })
    }
    for (let chunkX = centreX - view; chunkX <= centreX + view; chunkX++) {
      for (let chunkZ = centreZ - view; chunkZ <= centreZ + view; chunkZ++) {
        if (this.#chunks.has(chunkKey(chunkX, chunkZ))) continue
        this.#chunks.set(chunkKey(chunkX, chunkZ), { chunkX, chunkZ })
        client.writeRaw(this.world.chunkPacket(chunkX, chunkZ, client.serializer))
      }
    }
  }

  sendBlock (location) {
    const { x, y, z } = location
    if (this.#chunks.has(chunkKey(x >> 4, z >> 4))) this.client.write('block_change', { location, type: this.world.at(x, y, z).state })
  }

  /** The only command is `tp X Y Z`. */
  #command (line) {
    const [name, ...words] = line.split(' ')
    const position = words.map(Number)
    if (name === 'tp' && position.length === 3 && position.every(Number.isFinite)) this.#teleport(position)
  }

  #changePose (action) {
    if (action.endsWith('_sneaking')) this.moves.isSneaking = action === 'start_sneaking'
    if (action.endsWith('_sprinting')) this.moves.isSprinting = action === 'start_sprinting'
  }

  receive (name, packet) {
    switch (name) {
      case 'flying':
      case 'look':
      case 'position':
      case 'position_look':
        this.moves.move(packet)
        this.aim.settle()
        this.#sendChunksAround(this.moves.position)
        break
      case 'teleport_confirm': return this.moves.confirm(packet)
      case 'entity_action': return this.#changePose(String(packet.actionId))
      case 'player_input':
        if (this.from('1.21.6')) this.moves.isSneaking = packet.inputs.shift
        break
      case 'block_dig': return this.hands.dig(packet)
      case 'block_place': return this.hands.use(packet)
      case 'use_entity': return this.hands.touch(packet.target, packet.mouse === ATTACK)
      case 'attack': return this.hands.touch(packet.entityId, true)
      case 'held_item_slot':
        this.inventory.selected = packet.slotId
        break
      case 'window_click': return this.inventory.click(packet)
      case 'chat_command': return this.#command(packet.command)
      case 'chat':
        if (packet.message.startsWith('/')) this.#command(packet.message.slice(1))
    }
  }
}

module.exports = { Player }
