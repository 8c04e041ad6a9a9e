// sockbot's WebSocket and TLS, in both roles, against ws and Node's own TLS.
const assert = require('node:assert/strict')
const { execFileSync } = require('node:child_process')
const { on, once } = require('node:events')
const fs = require('node:fs')
const http = require('node:http')
const https = require('node:https')
const path = require('node:path')
const { test } = require('node:test')
const tls = require('node:tls')
const { WebSocket, WebSocketServer } = require('ws')
const { Arena, Request, Response, encode, plain, prefixed, splitter, variant, listen } = require('./arena')
const { run, scratch, script, sockbot } = require('./support')

const timeout = 120_000
const BOTS = 20
// Longer than a read, so that it takes several.
const LONG = 400_000
const PLAY = `return function(bot)
  bot:join()
  bot:step("e")
  bot:send("sample", { text = ("x"):rep(${LONG}) })
  bot:send("sample", { i32 = 1 })
  bot:check("long", #bot:expect("sample").text == ${LONG})
  bot:check("short", bot:expect("sample").i32 == 1)
end`
const SERVE = `return function(client)
  client:send("kick", { kick = "hello" })
  client:on("sample", function(p) client:send("sample", p) end)
end`

/** An authority, a certificate that it has signed for arena.test, and a self-signed one. */
function certificates (t) {
  const folder = scratch(t)
  const make = (name, ...more) => execFileSync('openssl', [
    'req', '-x509', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-days', '1', '-subj', `/CN=${name}`,
    '-keyout', `${name}.key`, '-out', `${name}.pem`, ...more
  ], { cwd: folder, stdio: 'pipe' })
  make('ca')
  make('self')
  make('leaf', '-CA', 'ca.pem', '-CAkey', 'ca.key', '-addext', 'basicConstraints=CA:FALSE', '-addext', 'subjectAltName=DNS:arena.test')
  const file = name => path.join(folder, name)
  const pair = name => ({ cert: fs.readFileSync(file(`${name}.pem`)), key: fs.readFileSync(file(`${name}.key`)) })
  const trust = `[tls]\nca = '${file('ca.pem')}'\nserver_name = 'arena.test'\n`
  return { file, pair, trust, own: `[tls]\ncertificate = '${file('leaf.pem')}'\nkey = '${file('leaf.key')}'\n` }
}

const overWebSocket = manifest => `transport = 'websocket'\n${manifest}
[websocket]\npath = '/play?v=1'\nsubprotocol = 'arena'\nheaders = { Origin = 'https://arena.test' }\n`
const withoutLength = manifest => manifest.replace('length = "u32"\n', '')
const play = (t, protocol, target) => run(t, script(t, PLAY), '--protocol', protocol, '--target', target, '--bots', BOTS)

function assertPlayed (result, arena) {
  assert.equal(result.code, 0, result.stdout + result.stderr)
  assert.deepEqual(result.checks, { long: { passed: BOTS, failed: 0 }, short: { passed: BOTS, failed: 0 } })
  assert.deepEqual([arena.counts.logins, arena.counts.moves, arena.samples.length], [BOTS, BOTS, 2 * BOTS])
}

for (const maxVersion of ['TLSv1.2', 'TLSv1.3']) {
  test(`bots over ${maxVersion}`, { timeout }, async t => {
    const [arena, { pair, trust }, seen] = [new Arena(t), certificates(t), new Set()]
    const target = await listen(t, tls.createServer({ ...pair('leaf'), maxVersion }, socket => {
      seen.add(`${socket.getProtocol()} ${socket.servername} ${socket.isSessionReused()}`)
      arena.admitStream(socket)
    }))
    assertPlayed(await play(t, variant(t, it => it + trust), target), arena)
    assert.deepEqual([...seen], [`${maxVersion} arena.test false`])
  })
}

test('a certificate is verified, and a self-signed one must be named', { timeout }, async t => {
  const [arena, { file, pair, trust }] = [new Arena(t), certificates(t)]
  const serve = name => listen(t, tls.createServer(pair(name), socket => arena.admitStream(socket)))
  const [signed, selfSigned] = [await serve('leaf'), await serve('self')]
  for (const [settings, target, error] of [
    ["[tls]\nserver_name = 'arena.test'", signed, /UnknownIssuer.*tls\.ca/],
    [trust.replace('arena.test', 'other.test'), signed, /not valid for name/],
    [trust, selfSigned, /invalid peer certificate/]
  ]) {
    const result = await play(t, variant(t, it => it + settings), target)
    assert.deepEqual([result.code, arena.counts.logins], [1, 0])
    assert.match(result.stderr, error)
  }
  const missing = await play(t, variant(t, it => `${it}[tls]\nca = 'none.pem'`), signed)
  assert.ok(missing.code === 2 && /cannot read .*none\.pem/.test(missing.stderr), missing.stderr)
  assertPlayed(await play(t, variant(t, it => `${it}[tls]\nca = '${file('self.pem')}'`), selfSigned), arena)
})

const showing = (file, name) => `client_certificate = '${file(`${name}.pem`)}'\nclient_key = '${file(`${name}.key`)}'\n`

for (const maxVersion of ['TLSv1.2', 'TLSv1.3']) {
  test(`bots show a certificate over ${maxVersion}, and report the alert that refuses them`, { timeout }, async t => {
    const [arena, { file, pair, trust }, seen] = [new Arena(t), certificates(t), new Set()]
    const options = { ...pair('leaf'), maxVersion, ca: pair('ca').cert, requestCert: true }
    const target = await listen(t, tls.createServer(options, socket => {
      seen.add(socket.getPeerCertificate().subject.CN)
      arena.admitStream(socket)
    }))
    const refused = await play(t, variant(t, it => it + trust), target)
    const [cause, alert] = maxVersion === 'TLSv1.2' ? ['tls', 'HandshakeFailure'] : ['bad_certificate', 'CertificateRequired']
    assert.deepEqual(Object.keys(refused.failures), [cause], refused.stderr)
    assert.match(refused.stderr, new RegExp(`TLS alert ${alert}.*tls\\.client_certificate`))
    assertPlayed(await play(t, variant(t, it => it + trust + showing(file, 'leaf')), target), arena)
    assert.deepEqual([...seen], ['leaf'])
  })
}

for (const [secure, hasLength] of [[false, false], [true, false], [false, true]]) {
  test(`bots over ${secure ? 'wss' : 'ws'}, ${hasLength ? 'with frames split over messages' : 'a frame a message'}`, { timeout }, async t => {
    const [arena, { pair, trust }, seen, closes] = [new Arena(t), certificates(t), new Set(), []]
    const server = secure ? https.createServer(pair('leaf')) : http.createServer()
    let pongs = 0
    new WebSocketServer({ server }).on('connection', (socket, request) => {
      seen.add(`${request.url} ${socket.protocol} ${request.headers.origin}`)
      closes.push(once(socket, 'close'))
      socket.on('pong', () => pongs++).ping()
      const receive = arena.admit(socket, bytes => {
        const whole = hasLength ? prefixed(bytes) : bytes
        socket.send(whole.subarray(0, 2), { fin: hasLength })
        socket.send(whole.subarray(2))
      })
      socket.on('message', data => {
        if (hasLength) assert.equal(data.readUInt32BE(), data.length - 4)
        receive(data.subarray(hasLength ? 4 : 0))
      })
    })
    const protocol = variant(t, it => overWebSocket(hasLength ? it : withoutLength(it)) + (secure ? trust : ''))
    assertPlayed(await play(t, protocol, await listen(t, server)), arena)
    assert.deepEqual([[...seen], pongs], [['/play?v=1 arena https://arena.test'], BOTS])
    assert.ok((await Promise.all(closes)).every(([code]) => code !== 1006), 'each bot said goodbye')
  })
}

test('text messages, and a server that is not a WebSocket', { timeout }, async t => {
  const protocol = scratch(t)
  fs.writeFileSync(path.join(protocol, 'protocol.toml'), "transport = 'websocket'\nwebsocket.text = true\nframing.id = 'none'")
  fs.writeFileSync(path.join(protocol, 'packets.wire'), 'packet Line = 0 { line: text(rest) }')
  const server = http.createServer()
  new WebSocketServer({ server }).on('connection', socket => socket.on('message', (data, isBinary) => socket.send(`${isBinary} ${data}`)))
  const bot = script(t, 'return function(bot) bot:connect() bot:send("Line", { line = "é" }) print(bot:expect("Line").line) end')
  assert.match((await run(t, bot, '--protocol', protocol, '--target', await listen(t, server))).stdout, /^false é\n/)
  const other = await listen(t, http.createServer((_, response) => response.writeHead(404).end()))
  assert.match((await run(t, bot, '--protocol', protocol, '--target', other)).stderr, /WebSocket handshake failed.*404/)
})

test('bots over wss through the proxy', { timeout }, async t => {
  const [arena, { pair, trust, own }] = [new Arena(t), certificates(t)]
  const server = https.createServer(pair('leaf'))
  new WebSocketServer({ server }).on('connection', socket => socket.on('message', arena.admit(socket, bytes => socket.send(bytes))))
  const protocol = variant(t, it => overWebSocket(withoutLength(it)) + trust + own.replace('[tls]', ''))
  const proxy = sockbot(t, 'proxy', '--protocol', protocol, '--target', await listen(t, server), '--listen', 0, '--duration', '60s')
  assertPlayed(await play(t, protocol, await proxy.match(/listening on (\S+)\n/)), arena)
})

const serve = (t, protocol) =>
  sockbot(t, 'serve', script(t, SERVE), '--protocol', protocol, '--listen', 0, '--duration', '60s').match(/listening on \S+:(\d+)\n/)

async function assertEchoes (client, event, send) {
  const [frames, sample] = [on(client, event), { text: 'x'.repeat(LONG) }]
  const next = async () => plain(Response, Response.decode((await frames.next()).value[0]))
  assert.deepEqual(await next(), { kick: 'hello' })
  send(encode(Request, { sample }))
  assert.deepEqual(await next(), { sample })
}

test('serve takes a TLS client while another stalls in its handshake', { timeout }, async t => {
  const { file, own } = certificates(t)
  const port = await serve(t, variant(t, it => it + own))
  const stalled = require('node:net').connect(port, '127.0.0.1').on('error', () => {})
  await once(stalled, 'connect')
  const client = tls.connect({ host: '127.0.0.1', port, servername: 'arena.test', ca: fs.readFileSync(file('ca.pem')) })
  client.on('data', splitter(frame => client.emit('frame', frame)))
  await assertEchoes(client, 'frame', bytes => client.write(prefixed(bytes)))
  for (const socket of [client, stalled]) socket.destroy()
})

test('serve takes only clients with a certificate from its authority', { timeout }, async t => {
  const { file, pair, own } = certificates(t)
  const port = await serve(t, variant(t, it => `${it}${own}client_ca = '${file('ca.pem')}'`))
  const connect = shown => tls.connect({ host: '127.0.0.1', port, servername: 'arena.test', ca: pair('ca').cert, ...shown })
  for (const shown of [{}, pair('self')]) assert.match((await once(connect(shown).resume(), 'error'))[0].code, /ALERT/)
  const client = connect(pair('leaf'))
  client.on('data', splitter(frame => client.emit('frame', frame)))
  await assertEchoes(client, 'frame', bytes => client.write(prefixed(bytes)))
  client.destroy()
})

for (const scheme of ['ws', 'wss']) {
  test(`serve takes a ${scheme} client`, { timeout }, async t => {
    const { file, own } = certificates(t)
    const port = await serve(t, variant(t, it => overWebSocket(withoutLength(it)) + (scheme === 'wss' ? own : '')))
    const options = { servername: 'arena.test', ca: fs.readFileSync(file('ca.pem')) }
    const client = new WebSocket(`${scheme}://127.0.0.1:${port}/play`, ['other', 'arena'], options)
    await assertEchoes(client, 'message', bytes => client.send(bytes))
    assert.equal(client.protocol, 'arena')
    client.close(1000)
    assert.equal((await once(client, 'close'))[0], 1000)
  })
}
