// Signed chat against minecraft-protocol's server, which checks certificates and lines. It does not check commands or
// checksums, and cannot follow an acknowledgement, so `Ledger` checks everything by the game's rules as well.
const assert = require('node:assert/strict')
const crypto = require('node:crypto')
const { once } = require('node:events')
const { test } = require('node:test')
const minecraftData = require('minecraft-data')
const { DAY, PROFILES, Services, assertDiscreet, gameServer, i64, until, uuidBytes } = require('./minecraft-services')
const { run, script } = require('./support')

const timeout = 200_000
const WINDOW = 20

// minecraft-protocol's check passes the last-seen signatures one by one, where a list is wanted.
const concat = Buffer.concat
Buffer.concat = (...args) => Buffer.isBuffer(args[0]) ? concat(args) : concat(...args)

const PARROT = `return function(bot)
  bot:on_event("chat", function(event)
    local line = event.text:match("^say (.*)")
    if line then bot:say(line) end
  end)
  bot:join()
  bot:expect_event("chat", { timeout = 190, where = function(event) return event.text == "quit" end })
  bot:quit()
end`

const node = (type, children, extraNodeData, redirectNode) => {
  const flags = { command_node_type: type, has_command: 1, has_redirect_node: Number(redirectNode !== undefined), has_custom_suggestions: 0, allows_restricted: 0, unused: 0 }
  return { flags, children, redirectNode, extraNodeData }
}
const COMMANDS = {
  rootIndex: 0,
  nodes: [
    node(0, [1, 4, 5, 7, 9]),
    node(1, [2], { name: 'msg' }),
    node(2, [3], { name: 'targets', parser: 'minecraft:entity', properties: { unused: 0, onlyAllowPlayers: 1, onlyAllowEntities: 0 } }),
    node(2, [], { name: 'message', parser: 'minecraft:message' }),
    node(1, [], { name: 'tell' }, 1),
    node(1, [6], { name: 'me' }),
    node(2, [], { name: 'action', parser: 'minecraft:message' }),
    node(1, [8], { name: 'plugin' }),
    node(2, [], { name: 'args', parser: 'brigadier:string', properties: 'GREEDY_PHRASE' }),
    node(1, [], { name: 'run' }, 0)
  ]
}

const i32 = number => i64(number).subarray(4)
const javaHash = values => values.reduce((hash, value) => (Math.imul(31, hash) + value) | 0, 1)

/** One player, and what a server remembers of its chat. */
class Ledger {
  sessions = []
  problems = []

  constructor (client, version) {
    this.client = client
    this.data = minecraftData(version)
    this.reset()
    client.on('error', error => this.problems.push(error.message))
    client.on('end', reason => { this.ended = reason })
    client.on('message_acknowledgement', packet => this.advance(packet.count))
    client.on('chat_session_update', packet => {
      // minecraft-protocol reads this field under another spelling.
      client._session.uuid = packet.sessionUUID
      const key = crypto.createPublicKey({ key: packet.publicKey, format: 'der', type: 'spki' })
      this.session = { uuid: packet.sessionUUID, key, index: 0, expires: packet.expireTime }
      this.sessions.push(this.session)
    })
    for (const name of ['chat_message', 'chat_command', 'chat_command_signed']) {
      client.on(name, packet => { this.said = { name, packet, session: this.session } })
    }
  }

  reset () {
    this.tracked = Array(WINDOW).fill(null)
    this.session = this.last = null
  }

  /** From here on minecraft-protocol's count would be wrong. */
  checkAlone () {
    for (const name of ['chat_message', 'message_acknowledgement']) this.client.off(name, this.client.listeners(name)[0])
  }

  text (value) {
    return this.data.version['>=']('1.20.3') ? { type: 'string', value } : JSON.stringify({ text: value })
  }

  tell (line) {
    this.client.write('system_chat', { content: this.text(line), isActionBar: false })
  }

  /** Another player speaks. */
  relay (signature = crypto.randomBytes(256)) {
    const type = this.data.version['>=']('1.21') ? { chatType: 0 } : 0
    const line = { globalIndex: 0, senderUuid: this.client.uuid, index: 0, signature, plainMessage: 'hi', timestamp: 0n, salt: 0n }
    this.client.write('player_chat', { ...line, previousMessages: [], filterType: 0, type, networkName: this.text('Bob') })
    if (this.last?.equals(signature)) return
    this.last = signature
    this.tracked.push(signature)
    this.client.logSentMessageFromPeer({ signature })
  }

  advance (offset) {
    if (offset > this.tracked.length - WINDOW) this.problems.push(`an offset of ${offset} is too large`)
    this.tracked.splice(0, offset)
  }

  lastSeen (packet) {
    this.advance(packet.offset ?? packet.messageCount)
    assert.equal(this.tracked.length, WINDOW, 'every line is acknowledged')
    const bits = packet.acknowledged.readUIntLE(0, 3)
    assert.equal(bits, this.tracked.reduce((all, entry, place) => entry ? all | 1 << place : all, 0))
    const seen = this.tracked.filter(Boolean)
    if (this.data.version['>=']('1.21.5')) {
      assert.equal(packet.checksum & 0xff, javaHash(seen.map(it => javaHash([...new Int8Array(it)]))) & 0xff || 1)
    }
    return seen
  }

  verify ({ packet, session }, text, signature, seen) {
    const bytes = Buffer.from(text)
    const signed = [i32(1), uuidBytes(this.client.uuid), uuidBytes(session.uuid), i32(session.index++), i64(packet.salt), i64(packet.timestamp / 1000n)]
    signed.push(i32(bytes.length), bytes, i32(seen.length), ...seen)
    assert.ok(crypto.verify('RSA-SHA256', Buffer.concat(signed), session.key, signature), `the signature of ${text}`)
  }

  async prompt (line) {
    this.said = null
    this.tell(`say ${line}`)
    await until(() => this.said || this.ended)
    assert.deepEqual([this.problems, this.ended], [[], undefined])
    return this.said
  }

  async expectLine (text) {
    const said = await this.prompt(text)
    assert.equal(said.packet.message, text)
    this.verify(said, text, said.packet.signature, this.lastSeen(said.packet))
  }

  /** `signed` has the text of each argument that must be signed, by its name. */
  async expectCommand (command, signed = {}) {
    const said = await this.prompt(`/${command}`)
    const names = Object.keys(signed)
    const hasTwoPackets = this.data.version['>=']('1.20.5')
    assert.deepEqual([said.name, said.packet.command], [hasTwoPackets && names.length ? 'chat_command_signed' : 'chat_command', command])
    if (hasTwoPackets && !names.length) return
    const seen = this.lastSeen(said.packet)
    assert.deepEqual(said.packet.argumentSignatures.map(it => it.argumentName), names)
    for (const { argumentName, signature } of said.packet.argumentSignatures) this.verify(said, signed[argumentName], signature, seen)
  }
}

/** Starts a bot called Ann. `next` gives the ledger of its next connection, once it is placed. */
async function play (t, services, version, ...flags) {
  const game = await gameServer(t, version, { enforceSecureProfile: true })
  // minecraft-protocol looks this up, but never sets it.
  game.server.features = { signedChat: true }
  const ledgers = []
  game.server.on('playerJoin', client => {
    const ledger = new Ledger(client, version)
    client.write('declare_commands', COMMANDS)
    client.once('teleport_confirm', () => ledgers.push(ledger))
  })
  let result
  const running = run(t, script(t, PARROT), ...game.flags, ...services.flags, '--username', 'Ann', '--game', 'stock_limits=false', '-vvv', ...flags)
  running.then(it => { result = it })
  const next = async () => {
    await until(() => ledgers.length || result)
    assert.ok(ledgers.length, result?.stderr)
    return ledgers.shift()
  }
  const finish = async ledger => {
    ledger.tell('quit')
    const result = assertDiscreet(await running)
    assert.equal(result.code, 0, result.stdout + result.stderr)
    return result
  }
  return { game, next, finish }
}

/** The state changes in the listener itself, since the next packet may be in the same read. */
function changeState (client, request, answer, state) {
  client.once(answer, () => { client.state = state })
  client.write(request, {})
  return once(client, 'state')
}

async function signedIn (t, settings = {}) {
  const services = Object.assign(await Services.start(t), settings)
  const login = await services.login(t)
  assert.equal(login.code, 0, login.stderr)
  return services
}

for (const version of ['1.19.3', '1.19.4', '1.20.2', '1.20.4', '1.20.6', '1.21.1', '1.21.4', '1.21.5', '1.21.11', '26.1']) {
  test(`lines and commands are signed, ${version}`, { timeout }, async t => {
    const { game, next, finish } = await play(t, await signedIn(t), version)
    const ledger = await next()
    const { client, data } = ledger
    await ledger.expectLine('héllo ☃')
    for (const count of [1, 2, 30]) {
      for (let line = 0; line < count; line++) ledger.relay()
      ledger.relay(ledger.last)
      await ledger.expectLine(`after ${count} more`)
    }
    assert.equal(client._session.index, 4, 'minecraft-protocol has checked each line')

    ledger.checkAlone()
    for (let line = 0; line < 150; line++) ledger.relay()
    await ledger.expectCommand('tell Bob psst,  you', { message: 'psst,  you' })
    await ledger.expectCommand('me waves', { action: 'waves' })
    ledger.relay()
    for (const command of ['plugin a b', 'unknown a b', 'msg Bob', 'run me waves']) await ledger.expectCommand(command)
    await ledger.expectCommand('msg @a hi', data.version['>=']('1.21.2') ? {} : { message: 'hi' })
    client.write('entity_status', { entityId: 1, entityStatus: 28 })
    await ledger.expectCommand('msg @a[name="a b"] hi', { message: 'hi' })
    // Enough for a checksum of 128 or more to come up in all but one run in a million.
    for (let line = 0; line < 20; line++) {
      ledger.relay()
      await ledger.expectLine(`line ${line}`)
    }

    // A proxy moves the player to another server.
    if (data.version['>=']('1.20.2')) {
      await changeState(client, 'start_configuration', 'configuration_acknowledged', 'configuration')
      await changeState(client, 'finish_configuration', 'finish_configuration', 'play')
    }
    ledger.reset()
    game.enter(client)
    ledger.relay()
    await ledger.expectLine('on the second server')
    assert.notEqual(ledger.sessions[0].uuid, ledger.sessions[1].uuid)
    await finish(ledger)
  })
}

test('a bot outlives its token and its key, reconnects, and its lines still verify', { timeout }, async t => {
  const services = await signedIn(t, { tokenLife: 4, keyLife: 12 })
  const { next, finish } = await play(t, services, '1.21.11', '--reconnect')
  const first = await next()
  await until(() => first.sessions.length || first.ended)
  services.keyLife = 2 * DAY
  first.relay()
  await first.expectLine('with the first key')
  await services.outliveTokens()
  await until(() => first.session.expires > Date.now() + DAY * 1000 || first.ended)
  await first.expectLine('with a later key')
  assert.ok(first.sessions.length > 1)

  const keys = services.count('certificates')
  first.client.end('Restarting')
  const second = await next()
  await second.expectLine('back again')
  assert.ok(services.count('token') > 1, 'the token was renewed')
  assert.equal(services.count('certificates'), keys, 'the key was kept')
  assert.equal((await finish(second)).counters.reconnects, 1)
})

test('a token that the user gives is used for a key too', { timeout }, async t => {
  const services = await Services.start(t)
  const command = `token_command=echo ${services.issue('minecraft', 'Ann').replace('3', '$(echo 3)')} ${PROFILES.Ann}`
  const { next, finish } = await play(t, services, '1.21.4', '--game', command)
  const ledger = await next()
  await ledger.expectLine('hello')
  await finish(ledger)
})

test('a bot that gets no key at first plays all the same, and signs once it has one', { timeout }, async t => {
  const services = await signedIn(t)
  services.overrides.certificates = () => [503, '']
  const { next, finish } = await play(t, services, '1.21.4')
  const ledger = await next()
  ledger.checkAlone()
  assert.equal((await ledger.prompt('unsigned')).packet.signature, undefined)
  services.overrides = {}
  await until(() => ledger.session || ledger.ended)
  await ledger.expectLine('signed')
  assert.match((await finish(ledger)).stderr, /chat is unsigned until there is a key.*HTTP 503/)
})
