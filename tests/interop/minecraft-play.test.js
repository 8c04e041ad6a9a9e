// sockbot against flying-squid, and against minecraft-protocol in both roles.
const assert = require('node:assert/strict')
const { once } = require('node:events')
const { describe, test } = require('node:test')
const protocol = require('minecraft-protocol')
const { sockbot, run, script, flyingSquid } = require('./support')

const timeout = 200_000

describe('20 wandering bots on flying-squid', { concurrency: 3 }, () => {
  for (const version of ['1.8.9', '1.12.2', '1.16.5', '1.20.1', '1.21.4']) {
    test(version, { timeout }, async t => {
      const target = `127.0.0.1:${await flyingSquid(t, version)}`
      const result = await run(t, 'scripts/wander.lua', '--protocol', 'minecraft', '--target', target, '--bots', 20, '--duration', '40s')
      assert.equal(result.code, 0, result.stdout + result.stderr)
      assert.equal(result.run.protocol, `minecraft@${version}`)
      assert.deepEqual(result.bots, { started: 20, joined: 20, online_peak: 20, failed: 0 })
      assert.deepEqual([result.disconnects, result.undecodable], [{}, {}])
      const { moves, chats_sent: sent, chats_heard: heard } = result.counters
      assert.ok(moves >= 20 && sent >= 20 && heard >= 10 * sent, JSON.stringify(result.counters))
      const relayed = Object.keys(result.traffic.received).filter(name => /entity_move|entity_teleport|entity_position/.test(name))
      assert.ok(relayed.length > 0, 'the server relayed the moves')
      assert.ok(result.traffic.sent.keep_alive.packets >= 20)
      t.diagnostic(JSON.stringify(result.counters))
    })
  }
})

for (const version of ['1.8.9', '1.12.2', '1.16.5', '1.19.2', '1.20.1', '1.21.4', '26.1']) {
  test(`minecraft-protocol plays on our practice server, ${version}`, { timeout }, async t => {
    const port = Number(await sockbot(t, 'serve', '--protocol', `minecraft@${version}`, '--listen', 0).match(/listening on .*:(\d+)/))
    const client = protocol.createClient({ host: '127.0.0.1', port, username: 'Alice', auth: 'offline', version })
    t.after(() => client.end())
    const [position] = await once(client, 'position')
    assert.deepEqual([position.x, position.y, client.uuid], [8.5, 64, '10920508-d5d8-3eed-93d2-92f193afe7d7'])
    client.chat('héllo')
    const [heard] = await Promise.race([once(client, 'chat'), once(client, 'system_chat')])
    assert.match(JSON.stringify(heard), /<Alice> héllo/)
  })
}

function serve (t, options) {
  const server = protocol.createServer({ host: '127.0.0.1', port: 0, 'online-mode': false, ...options })
  t.after(() => server.close())
  return once(server, 'listening').then(() => [server, `127.0.0.1:${server.socketServer.address().port}`])
}

test('minecraft-protocol parses all that we send on 26.1', { timeout }, async t => {
  const [server, target] = await serve(t, { version: '26.1' })
  const [received, errors, uuid] = [new Map(), [], '11111111-2222-4333-8444-555555555555']
  const requests = client => {
    client.write('ping', { id: 7 })
    client.write('store_cookie', { key: 'a:b', value: Buffer.from('hi') })
    client.write('cookie_request', { cookie: 'a:b' })
    client.write('add_resource_pack', { uuid, url: 'http://127.0.0.1/', hash: '', forced: true })
  }
  server.on('connection', client => {
    client.on('error', error => errors.push(error))
    client.on('packet', (fields, { name, state }, buffer, whole) => {
      if (buffer.length !== whole.length) errors.push(`${name} has unread bytes`)
      received.set(`${state} ${name}`, fields)
    })
    client.once('state', () => client.on('state', (state, before) => {
      if (state === 'configuration' && before === 'login') {
        requests(client)
        client.write('select_known_packs', { packs: [] })
        client.write('code_of_conduct', { contents: 'Be nice.' })
      }
    }))
    // The login goes on only once the request is answered, or it would arrive in the next state.
    const [logIn] = client.listeners('login_start')
    client.removeAllListeners('login_start').once('login_start', start => {
      client.write('login_plugin_request', { messageId: 3, channel: 'a:b', data: Buffer.alloc(0) })
      client.once('login_plugin_response', () => logIn(start))
    })
  })
  server.on('playerJoin', client => {
    const place = () => client.write('position', { teleportId: 1, x: 0.5, y: 64, z: 0.5, dx: 0, dy: 0, dz: 0, yaw: 0, pitch: 0, flags: {} })
    client.write('login', require('minecraft-data')('26.1').loginPacket)
    client.write('update_health', { health: 0, food: 0, foodSaturation: 0 })
    client.write('update_health', { health: 20, food: 20, foodSaturation: 0 })
    place()
    requests(client)
    client.write('keep_alive', { keepAliveId: 2n ** 60n + 1n })
    client.write('chunk_batch_finished', { batchSize: 1 })
    // Its own listener assumes a signed session.
    client.removeAllListeners('message_acknowledgement')
    const name = { type: 'string', value: 'Ann' }
    for (let index = 0; index < 64; index++) {
      const signed = { senderUuid: uuid, signature: Buffer.alloc(256), plainMessage: 'hi', timestamp: 0n, salt: 0n, previousMessages: [] }
      client.write('player_chat', { globalIndex: index, index, ...signed, filterType: 0, type: { chatType: 0 }, networkName: name })
    }
    client.prependOnceListener('configuration_acknowledged', () => { client.state = 'configuration' })
    client.once('chat_command', () => client.write('start_configuration', {}))
  })
  const source = `return function(bot) bot:join() bot:sleep(1.5) bot:step("e") bot:say("héllo") bot:say("/list") bot:sleep(1) end`
  const result = await run(t, script(t, source), '--protocol', 'minecraft', '--target', target, '--game', 'ping_every=1')
  assert.equal(result.code, 0, result.stdout + result.stderr)
  assert.deepEqual(errors, [])
  const names = new Set([...received.keys()].map(key => key.split(' ')[1]))
  assert.deepEqual(Object.keys(result.traffic.sent).filter(name => !names.has(name)), [])
  assert.ok(Object.keys(result.traffic.sent).length >= 24, Object.keys(result.traffic.sent).join())
  assert.equal(received.get('play chat_message').message, 'héllo')
  assert.equal(received.get('play position').x, 1.5)
  assert.equal(received.get('play cookie_response').value.toString(), 'hi')
  assert.deepEqual(received.get('play resource_pack_receive'), { uuid, result: 0 })
})

test('a real online-mode server and a wrong version are named', { timeout }, async t => {
  const [, online] = await serve(t, { version: '1.21.1', 'online-mode': true })
  let result = await run(t, 'scripts/wander.lua', '--protocol', 'minecraft', '--target', online)
  assert.deepEqual([result.code, result.disconnects], [1, { online_mode: 1 }])

  const target = `127.0.0.1:${await flyingSquid(t, '1.12.2')}`
  result = await run(t, 'scripts/wander.lua', '--protocol', 'minecraft@1.21.4', '--target', target, '--duration', '10s')
  assert.equal(result.code, 1)
  assert.match(result.stderr, /version/)
})
