// Why a WebSocket ends, its compression, the proxy and captures, against ws.
const assert = require('node:assert/strict')
const { on, once } = require('node:events')
const fs = require('node:fs')
const http = require('node:http')
const net = require('node:net')
const path = require('node:path')
const { test } = require('node:test')
const { WebSocket, WebSocketServer } = require('ws')
const { listen } = require('./arena')
const { run, scratch, script, sockbot } = require('./support')

const timeout = 120_000
const WAIT = 'return function(bot) bot:connect() bot:sleep(60) end'
const LONG = 'the same words again and again, '.repeat(3000)

function lines (t, settings = '') {
  const folder = scratch(t)
  fs.writeFileSync(path.join(folder, 'protocol.toml'), `transport = 'websocket'\nframing.id = 'none'\nwebsocket.text = true\n${settings}`)
  fs.writeFileSync(path.join(folder, 'packets.wire'), 'packet Line = 0 { line: bytes(rest) }')
  return folder
}

const echo = socket => socket.on('message', (data, binary) => socket.send(data, { binary }))

/** An HTTP server whose plain answers say what was asked. */
async function serve (t, admit, options = {}) {
  const server = http.createServer(async (request, response) => {
    response.end(`${request.method} ${request.url} ${request.headers.cookie} ${await request.toArray()}`)
  })
  const sockets = new WebSocketServer({ server, ...options }).on('connection', admit)
  return { sockets, target: await listen(t, server) }
}

const proxy = (t, protocol, target, ...more) =>
  sockbot(t, 'proxy', '--protocol', protocol, '--target', target, '--listen', 0, '--duration', '100s', ...more).match(/listening on (\S+)\n/)

async function assertFails (t, protocol, target, cause, text, ...more) {
  const result = await run(t, script(t, WAIT), '--protocol', protocol, '--target', target, ...more)
  assert.deepEqual(Object.keys(result.failures), [cause], result.stderr)
  assert.match(result.stderr, text)
}

test('a close code and its reason are the cause', { timeout }, async t => {
  for (const [code, reason, cause, text] of [
    [4008, 'room is full', 'kicked', /closed the connection with code 4008: room is full/],
    [1000, '', 'closed', /code 1000 \(normal\)/],
    [1013, '', 'server_full', /try again later/],
    [3000, 'expired', 'wrong_password', /3000 \(unauthorized\): expired/]
  ]) {
    await assertFails(t, lines(t), (await serve(t, socket => socket.close(code, reason))).target, cause, text)
  }
})

test('an HTTP status is the cause, and refused credentials are not tried again', { timeout }, async t => {
  for (const [status, cause, ...more] of [
    [401, 'wrong_password', '--reconnect', '--duration', '60s'], [403, 'login_refused', '--reconnect', '--duration', '60s'],
    [429, 'server_full'], [404, 'http_status']
  ]) {
    let asked = 0
    const { target } = await serve(t, echo, { verifyClient: (_, done) => done(false, status, `refusal ${++asked}`) })
    await assertFails(t, lines(t), target, cause, new RegExp(`HTTP ${status}: ${http.STATUS_CODES[status]}, refusal 1`), ...more)
    assert.equal(asked, 1)
  }
})

test('a server that breaks off or breaks the rules costs the bot, with the reason', { timeout }, async t => {
  for (const [hex, cause, text] of [
    ['8205aabb', 'cut_frame', /4 bytes into a WebSocket message/],
    ['8102c328', 'protocol', /not UTF-8/],
    ['8000', 'protocol', /out of order/],
    ['c20100', 'protocol', /not agreed on/],
    ['827fffffffffffffffff', 'protocol', /over the limit/]
  ]) {
    const { target } = await serve(t, (_, request) => request.socket.end(Buffer.from(hex, 'hex')))
    await assertFails(t, lines(t), target, cause, text)
  }
})

test('a server that wants a token is not waited for', { timeout }, async t => {
  const { target } = await serve(t, echo, { verifyClient: (_, done) => done(false, 401) })
  await assertFails(t, lines(t), target, 'wrong_password', /HTTP 401/, '--wait-for-target', '100s')
})

test('our own size limits are named, and told to the server', { timeout }, async t => {
  for (const [setting, perMessageDeflate] of [['max_frame', false], ['max_inflated', true]]) {
    let closed
    const { target } = await serve(t, socket => { closed = once(socket, 'close'); socket.send(LONG) }, { perMessageDeflate })
    const protocol = lines(t, `websocket.deflate = true\nframing.${setting} = 5000`)
    await assertFails(t, protocol, target, 'protocol', new RegExp(`over the limit of 5000 bytes, which \`framing.${setting}\``))
    assert.equal((await closed)[0], 1009)
  }
})

test('bots compress on whatever terms the server sets', { timeout }, async t => {
  const source = `return function(bot)
    bot:connect()
    for _, line in ipairs({ "${LONG}", "", ("ab"):rep(200), "${LONG}", ("ab"):rep(200) }) do
      bot:send("Line", { line = line })
      bot:check("same", bot:expect("Line").line == line)
    end
  end`
  const narrow = { serverMaxWindowBits: 9, clientMaxWindowBits: 9 }
  for (const terms of [{}, { serverNoContextTakeover: true, clientNoContextTakeover: true }, narrow]) {
    const streams = []
    const admit = (socket, request) => { streams.push(request.socket); echo(socket) }
    const { target } = await serve(t, admit, { perMessageDeflate: { threshold: 0, ...terms } })
    const result = await run(t, script(t, source), '--protocol', lines(t, 'websocket.deflate = true'), '--target', target, '--bots', 3)
    assert.deepEqual([result.code, result.checks], [0, { same: { passed: 15, failed: 0 } }], result.stderr)
    assert.ok(streams.every(it => it.bytesWritten < LONG.length / 10 && (it.bytesRead < LONG.length / 10) === (terms !== narrow)))
  }
})

test('serve compresses only if its protocol says so, and refuses plain HTTP', { timeout }, async t => {
  const source = script(t, 'return function(client) client:on("Line", function(p) client:send("Line", p) end) end')
  for (const deflate of [true, false]) {
    const server = sockbot(t, 'serve', source, '--protocol', lines(t, `websocket.deflate = ${deflate}`), '--listen', 0, '--duration', '100s')
    const address = await server.match(/listening on (\S+)\n/)
    const client = new WebSocket(`ws://${address}`)
    const [[{ socket }]] = await Promise.all([once(client, 'upgrade'), once(client, 'open')])
    for (const round of [1, 2]) {
      client.send(LONG + round)
      assert.equal(String((await once(client, 'message'))[0]), LONG + round)
    }
    assert.deepEqual([client.extensions, socket.bytesRead < LONG.length], [deflate ? 'permessage-deflate' : '', deflate])
    assert.equal((await fetch(`http://${address}`)).status, 426)
  }
})

test('the proxy passes the request, the answer, kinds of message, pings and closes as they came', { timeout }, async t => {
  const edit = script(t, 'return function(conn) conn:on_client("Line", function(p) p.line = p.line:gsub("cat", "tiger") end) end')
  const { sockets, target } = await serve(t, echo, { perMessageDeflate: { threshold: 0 }, handleProtocols: () => 'b' })
  sockets.on('headers', headers => headers.push('Set-Cookie: seat=7'))
  const address = await proxy(t, lines(t, "websocket.path = '/unused'"), target, '--script', edit)
  const open = async () => {
    const client = new WebSocket(`ws://${address}/room/7?token=a%20b`, ['a', 'b'], { headers: { Cookie: 'who=ann' } })
    const [[server, request], [response]] = await Promise.all([once(sockets, 'connection'), once(client, 'upgrade'), once(client, 'open')])
    assert.deepEqual([request.url, request.headers.cookie], ['/room/7?token=a%20b', 'who=ann'])
    assert.deepEqual([client.protocol, client.extensions, response.headers['set-cookie']], ['b', 'permessage-deflate', ['seat=7']])
    return [client, server]
  }

  const [client, server] = await open()
  const echoes = on(client, 'message')
  const sent = [['a', false], ['b', true], ['', true], ['a cat', true], ['a cat', false], [LONG, true], [LONG, false]]
  for (const [text, binary] of sent) client.send(text, { binary })
  for (const [text, binary] of sent) {
    const [data, isBinary] = (await echoes.next()).value
    assert.deepEqual([String(data), isBinary], [text.replace('cat', 'tiger'), binary])
  }
  for (const [from, to] of [[client, server], [server, client]]) {
    from.ping('there?')
    assert.deepEqual((await Promise.all([once(to, 'ping'), once(from, 'pong')])).flat().map(String), ['there?', 'there?'])
  }

  for (const side of [0, 1]) {
    for (const [leave, expected] of [[it => it.close(4008, 'full'), '4008,full'], [it => it.close(), '1005,'], [it => it.terminate(), '1006,']]) {
      const ends = await open()
      const closes = Promise.all(ends.map(it => once(it, 'close')))
      leave(ends[side])
      assert.deepEqual((await closes).map(String), [expected, expected])
    }
  }
})

test('the proxy passes plain HTTP, and a refusal', { timeout }, async t => {
  const { target } = await serve(t, echo, { verifyClient: (_, done) => done(false, 401, 'who are you?') })
  const address = await proxy(t, lines(t), target)
  for (const body of ['{}', 'x'.repeat(1000)]) {
    const response = await fetch(`http://${address}/seat?room=1`, { method: 'POST', headers: { Cookie: 'who=ann' }, body })
    assert.equal(await response.text(), `POST /seat?room=1 who=ann ${body}`)
  }
  const [, response] = await once(new WebSocket(`ws://${address}`), 'unexpected-response')
  assert.deepEqual([response.statusCode, String(await response.toArray())], [401, 'who are you?'])
})

/** Relays to `target`, and keeps what passes as a capture of raw IP would. */
async function sniff (t, target) {
  const parts = [Buffer.from('a1b2c3d4000200040000000000000000' + '0000ffff00000065', 'hex')]
  let port = 40000
  const address = await listen(t, net.createServer(client => {
    const [ends, ports, next] = [[client, net.connect(target.split(':')[1], '127.0.0.1')], [++port, 80], [1, 1]]
    ends.forEach((from, side) => from.on('error', () => {}).on('data', data => {
      for (let at = 0; at < data.length; at += 50) {
        const payload = data.subarray(at, at + 50)
        const head = Buffer.from('00'.repeat(16) + '4500000000000000400600007f0000017f000001' + '00'.repeat(12) + '5010ffff00000000', 'hex')
        for (const place of [8, 12, 16]) head.writeUInt16BE(40 + payload.length, place + 2)
        head.writeUInt16BE(ports[side], 36)
        head.writeUInt16BE(ports[1 - side], 38)
        head.writeUInt32BE(next[side], 40)
        head.writeUInt32BE(next[1 - side], 44)
        next[side] += payload.length
        parts.push(head, payload)
      }
    }).pipe(ends[1 - side]))
  }))
  const decode = protocol => {
    const file = path.join(scratch(t), 'capture.pcap')
    fs.writeFileSync(file, Buffer.concat(parts))
    return sockbot(t, 'decode', file, '--protocol', protocol, '--json').finished
  }
  return { address, decode }
}

test('decode unwraps a capture of compressed and split messages, beside plain HTTP', { timeout }, async t => {
  const { address, decode } = await sniff(t, (await serve(t, echo, { perMessageDeflate: { threshold: 0 } })).target)
  await (await fetch(`http://${address}/seat`, { method: 'POST', body: '{}' })).text()
  const client = new WebSocket(`ws://${address}`, { perMessageDeflate: { threshold: 0 } })
  await once(client, 'open')
  for (const binary of [false, true]) {
    client.send('hello, ', { binary, fin: false })
    client.ping()
    client.send('world', { binary })
    await once(client, 'message')
  }
  client.close(4001, 'bye')
  await once(client, 'close')
  const { code, stdout, stderr } = await decode(lines(t))
  assert.equal(code, 0, stderr)
  const hello = Buffer.from('hello, world').toString('hex')
  assert.deepEqual(
    stdout.trim().split('\n').map(it => JSON.parse(it)).map(it => [it.dir, it.name, it.fields.line, Boolean(it.other_kind)]),
    [false, true].flatMap(binary => ['c2s', 's2c'].map(side => [side, 'Line', hello, binary]))
  )
  assert.match(stderr, /plain HTTP request.*left out[^]*the client closes with code 4001: bye/)
})

test('decode says that a capture is TLS', { timeout }, async t => {
  const { address, decode } = await sniff(t, (await serve(t, echo)).target)
  await once(new WebSocket(`wss://${address}`), 'error')
  const { code, stdout, stderr } = await decode(lines(t))
  assert.deepEqual([code, stdout], [1, ''])
  assert.match(stderr, /connection 1, from the client: it is TLS/)
})
