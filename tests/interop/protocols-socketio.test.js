// The shipped Socket.IO definition against Socket.IO's own server and client, and msgpack against @msgpack/msgpack.
const assert = require('node:assert/strict')
const { once } = require('node:events')
const fs = require('node:fs')
const path = require('node:path')
const { test } = require('node:test')
const msgpack = require('@msgpack/msgpack')
const { io } = require('socket.io-client')
const { WebSocketServer } = require('ws')
const { root, run, scratch, script, sockbot, start } = require('./support')

const timeout = 120_000
const PROTOCOL = path.join(root, 'scripts/protocols/socketio')
const PASSWORD = process.env.SOCKBOT_PASSWORD = 'correct "horse" 42'

async function serve (t, password = PASSWORD) {
  const target = `127.0.0.1:${await start(t, 'node', [path.join(__dirname, 'socketio.js'), password]).match(/(\d+)\n/)}`
  return { target, counts: async () => (await fetch(`http://${target}/counts`)).json() }
}

function folder (t, manifest, packets) {
  const place = scratch(t)
  fs.writeFileSync(path.join(place, 'protocol.toml'), manifest)
  fs.writeFileSync(path.join(place, 'packets.wire'), packets)
  return place
}

/** The packets of a recording, which must not hold any of those secrets. */
async function decoded (t, recording, secrets, ...more) {
  const lines = text => text.trim().split('\n').map(line => JSON.parse(line))
  const bytes = lines(fs.readFileSync(recording, 'utf8')).map(line => Buffer.from(line.wire ?? '', 'hex')).join('')
  assert.match(bytes, /"password":"\*+"/)
  for (const secret of secrets) assert.ok(!bytes.includes(secret), secret)
  const result = await sockbot(t, 'decode', recording, '--protocol', PROTOCOL, '--json', ...more).finished
  assert.equal(result.code, 0, result.stderr)
  return lines(result.stdout)
}

test('the definition is under 60 lines', () => {
  const files = ['protocol.toml', 'packets.wire', 'session.lua'].map(name => fs.readFileSync(path.join(PROTOCOL, name), 'utf8'))
  assert.ok(files.join('').split('\n').length < 60)
})

test('500 bots log in and chat within a threshold, and are recorded without their password', { timeout }, async t => {
  const server = await serve(t)
  const recording = path.join(scratch(t), 'run.jsonl')
  const result = await run(t, path.join(PROTOCOL, 'bot.lua'), '--protocol', PROTOCOL, '--target', server.target, '--bots', 500,
    '--duration', '8s', '--threshold', 'chat.p95 < 20s', '--threshold', 'chat.failed == 0', '--record', recording)
  assert.equal(result.code, 0, result.stdout + result.stderr)
  const counts = await server.counts()
  assert.deepEqual([result.bots.joined, counts.logins, counts.joins], [500, 500, 500])
  assert.ok(counts.lines >= 500 && counts.pongs >= 500 && result.counters.lines_heard > counts.lines, JSON.stringify(counts))
  assert.match(result.stdout, /\bchat\b/)

  const packets = await decoded(t, recording, ['horse'])
  const names = direction => [...new Set(packets.filter(it => it.dir === direction).map(it => it.name))].sort()
  assert.deepEqual(names('c2s'), ['chat', 'connect', 'disconnect', 'join', 'pong'])
  assert.deepEqual(names('s2c'), ['ack', 'chat', 'connect', 'open', 'ping'])
  assert.equal(packets.filter(it => it.dir === 'c2s' && it.name === 'chat').length, counts.lines)
  assert.equal((await decoded(t, recording, [], '--only', 'join')).length, 500)
})

test('a refused login has the server\'s words, and a disconnect is a kick', { timeout }, async t => {
  const play = async (server, body) =>
    run(t, script(t, `return function(bot) bot:join() ${body} end`), '--protocol', PROTOCOL, '--target', server.target)
  const refused = await play(await serve(t, 'another'), '')
  assert.match(refused.stdout + refused.stderr, /login_refused.*wrong password/s)
  const kicked = await play(await serve(t), 'bot:send("event", { name = "misbehave" }) bot:sleep(30)')
  assert.match(kicked.stdout + kicked.stderr, /kicked/)
  assert.deepEqual([refused.code, kicked.code], [1, 1])
})

test('in a namespace, answers out of order find their requests, and the server\'s own are answered', { timeout }, async t => {
  const protocol = folder(t, `extends = '${PROTOCOL}'`, `struct Namespace { "/game," }
    client packet echo : event { name == "echo" }
    server packet question : event { name == "question" }
    server packet marked : event { name == "marked" }`)
  const play = `local json = require("sockbot.json")
  return function(bot)
    bot:join()
    for index = 1, 3 do
      bot:after(0, function()
        local value = { index = index, empty = json.list(), list = { 1.5, json.null, "é\\n" } }
        local answer = bot:request("echo", { data = 300 - 100 * index, _rest = { value, "more" } })
        bot:check("echo", json.encode(answer.data) == json.encode(value) and answer._rest[1] == "more")
      end)
    end
    bot:on("question", function(it) bot:send("ack", { id = it.id, data = it.data + 1 }) end)
    bot:send("event", { name = "quiz" })
    bot:check("marked", bot:expect("marked").data)
    bot:request("echo", { data = 600 })
    bot:quit()
  end`
  const result = await run(t, script(t, play), '--protocol', protocol, '--target', (await serve(t)).target)
  assert.equal(result.code, 0, result.stdout + result.stderr)
  assert.deepEqual(result.checks, { echo: { passed: 3, failed: 0 }, marked: { passed: 1, failed: 0 } })
})

for (const transports of [['websocket'], ['polling', 'websocket']]) {
  test(`Socket.IO's own client works through the proxy, by ${transports.join(' and then ')}`, { timeout }, async t => {
    const server = await serve(t)
    const recording = path.join(scratch(t), 'proxy.jsonl')
    const proxy = sockbot(t, 'proxy', '--protocol', PROTOCOL, '--listen', 0, '--target', server.target, '--record', recording)
    const address = await proxy.match(/listening on (127\.0\.0\.1:\d+)/)
    const client = io(`http://${address}`, { transports, reconnection: false, auth: { username: 'ann', password: PASSWORD } })
    t.after(() => client.close())
    await once(client, 'connect')
    if (client.io.engine.transport.name !== 'websocket') await once(client.io.engine, 'upgrade')
    assert.deepEqual(await client.emitWithAck('join', { room: 'den', password: 'open sesame' }), { room: 'den' })
    const heard = once(client, 'chat')
    assert.equal(await client.emitWithAck('chat', { text: 'hi' }), true)
    assert.deepEqual(await heard, [{ from: 'ann', text: 'hi' }])
    assert.deepEqual(await client.emitWithAck('echo', 0, Buffer.from([0xff, 0, 1])), Buffer.from([0xff, 0, 1]))
    client.close()
    proxy.child.kill('SIGINT')
    await proxy.finished

    const packets = await decoded(t, recording, ['horse', 'sesame'], '--only', 'join,chat')
    assert.deepEqual(packets.map(it => [it.dir, it.name, it.fields.data]), [
      ['c2s', 'join', { room: 'den', password: '***********' }],
      ['c2s', 'chat', { text: 'hi' }],
      ['s2c', 'chat', { from: 'ann', text: 'hi' }]
    ])
  })
}

test('msgpack from another library comes back the same from Lua', { timeout }, async t => {
  const codec = { useBigInt64: true }
  const edges = [7, 8, 15, 16, 31].flatMap(bits => [2 ** bits - 1, 2 ** bits, -(2 ** bits), 1 - 2 ** bits])
  const sized = [0, 15, 16, 31, 32, 255, 256, 65536].flatMap(size => [
    'x'.repeat(size), Array(size).fill(1), Object.fromEntries(Array.from({ length: size }, (_, at) => [`k${at}`, at]))
  ])
  const wide = [2n ** 53n + 1n, 2n ** 63n - 1n, -(2n ** 63n), 2n ** 64n - 1n]
  const value = { edges, sized, wide, others: [0.1, true, false, null, 'é', Buffer.from([0xff, 0]), new Date(1e12 + 1)] }
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0 })
  t.after(() => server.close())
  await once(server, 'listening')
  const answer = once(server, 'connection').then(([socket]) => {
    socket.send(msgpack.encode(value, codec))
    return once(socket, 'message')
  })
  const protocol = folder(t, 'transport = "websocket"\nframing.id = "match"', 'packet all { ..msgpack }')
  const play = 'return function(bot) bot:on("all", function(it) bot:send("all", it) bot:quit() end) bot:connect() end'
  const result = await run(t, script(t, play), '--protocol', protocol, '--target', `127.0.0.1:${server.address().port}`)
  assert.equal(result.code, 0, result.stdout + result.stderr)
  assert.deepEqual(msgpack.decode((await answer)[0], codec), value)
})
