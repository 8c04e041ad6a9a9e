// The referee: a Minecraft server on loopback that objects to whatever an honest client would not do. It shares no code and no
// block shapes with sockbot. Water does not flow, nobody is hurt, and players do not see each other.
const { EventEmitter, once } = require('node:events')
const minecraftData = require('minecraft-data')
const protocol = require('minecraft-protocol')
const { blockBox, grow, overlaps } = require('./boxes')
const { FLOOR, GOALS } = require('./land')
const { Player } = require('./player')
const { World } = require('./world')

const TICK_MS = 50
/** For how long a player may act as if a block had not changed. */
const TICKS_TO_HEAR = 40

/** Emits `objection` with `{ player, check, detail }`, and keeps them all in `objections`. */
class Game extends EventEmitter {
  objections = []
  /** What was judged, since a referee that saw nothing also objects to nothing. */
  counts = { joined: 0, moves: 0, blocksTravelled: 0, dug: 0, placed: 0, doorsUsed: 0, blows: 0, excused: 0 }
  players = new Set()
  /** Zombies that stand still and never die: one in the open, and one in the hut. */
  dummies = [
    { entityId: 1, position: [8.5, FLOOR, 8.5] },
    { entityId: 2, position: [GOALS.hut.x + 1, FLOOR, GOALS.hut.z - 1] }
  ]

  tick = 0
  previousTick = 0
  #began = performance.now()
  #changes = []
  #timer
  #server

  /** Resolves once it listens, on `port` or else one that the system picks. `view` is in chunks. */
  static async start ({ version, seed = 1, view = 3, port = 0 }) {
    const game = new Game(version, seed, view)
    await game.#listen(version, port)
    return game
  }

  constructor (version, seed, view) {
    super()
    const data = minecraftData(version)
    if (!data) throw new Error(`minecraft-data does not know the version ${version}`)
    this.from = first => data.version['>='](first)
    this.view = view
    this.world = new World(data, seed)
    this.world.on('change', location => {
      this.#changes.push({ location, tick: this.tick })
      for (const player of this.players) player.sendBlock(location)
    })
  }

  async #listen (version, port) {
    // The library would otherwise validate its own channel schema for each client, which costs more than judging it.
    const settings = { 'online-mode': false, maxPlayers: 1000, validateChannelProtocol: false }
    this.#server = protocol.createServer({ host: '127.0.0.1', port, version, ...settings })
    this.#server.on('playerJoin', client => this.#admit(client))
    await once(this.#server, 'listening')
    this.port = this.#server.socketServer.address().port
    this.#timer = setInterval(() => this.#keepTime(), TICK_MS)
  }

  #admit (client) {
    const player = new Player(this, client)
    this.players.add(player)
    client.on('packet', (packet, { name }, read, whole) => {
      this.#keepTime()
      if (read.length !== whole.length) player.object('malformed packet', `${name} has unread bytes`)
      player.receive(name, packet)
    })
    client.on('error', error => {
      // A socket's errors, such as a reset by a client that quits, name a system call.
      if (!error.syscall) player.object('malformed packet', error.message)
    })
    client.on('end', () => this.players.delete(player))
    player.join(this.counts.joined++)
  }

  /** Also runs before each packet, so that packets which waited for a busy referee are judged by the real time. */
  #keepTime () {
    const now = Math.floor((performance.now() - this.#began) / TICK_MS)
    if (now === this.tick) return
    this.previousTick = this.tick
    this.tick = now
    this.#changes = this.#changes.filter(({ tick }) => this.previousTick - tick < TICKS_TO_HEAR)
    for (const player of this.players) {
      player.moves.tick(now - this.previousTick)
      player.aim.tick()
    }
  }

  hasJustChanged (box) {
    return this.#changes.some(({ location }) => overlaps(grow(box, 0.6), blockBox(location)))
  }

  object (objection) {
    this.objections.push(objection)
    this.emit('objection', objection)
  }

  close () {
    clearInterval(this.#timer)
    this.#server.close()
  }
}

module.exports = { Game, GOALS }
