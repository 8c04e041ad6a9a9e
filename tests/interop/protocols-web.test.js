// HTTP sign-ins and the shipped definitions that use them, against Colyseus, ws and Node's own HTTPS.
const assert = require('node:assert/strict')
const { execFileSync } = require('node:child_process')
const fs = require('node:fs')
const https = require('node:https')
const path = require('node:path')
const { test } = require('node:test')
const { Client } = require('@colyseus/sdk')
const { listen } = require('./arena')
const { root, run, scratch, script, sockbot, start } = require('./support')

const timeout = 120_000
const PASSWORD = 'open-sesame'
const COLYSEUS = 'scripts/protocols/colyseus'
const TOKEN_LOGIN = 'scripts/protocols/token-login'

async function serve (t, kind) {
  const target = await start(t, 'node', [path.join(__dirname, 'web-servers.js'), kind, PASSWORD]).match(/listening on (\S+)\n/)
  return { target, counts: async () => (await fetch(`http://${target}/counts`)).json() }
}

function play (t, protocol, target, password, ...flags) {
  process.env.SOCKBOT_PASSWORD = password
  return run(t, `${protocol}/bot.lua`, '--protocol', protocol, '--target', target, '--think', '100ms', ...flags)
}

/** The names of a recording's packets, once it is seen not to hold that secret. */
async function namesIn (t, file, protocol, secret) {
  const lines = text => text.trim().split('\n').map(line => JSON.parse(line))
  const text = fs.readFileSync(file, 'utf8')
  const bytes = Buffer.from(lines(text).map(line => line.wire ?? '').join(''), 'hex')
  assert.ok(!text.includes(secret) && !bytes.includes(secret) && bytes.includes('*'.repeat(secret.length)))
  const decoded = await sockbot(t, 'decode', file, '--protocol', protocol, '--json').finished
  assert.equal(decoded.code, 0, decoded.stderr)
  return [...new Set(lines(decoded.stdout).map(packet => `${packet.dir} ${packet.name}`))].sort()
}

const ROOM_PACKETS = [
  'c2s join_room', 'c2s leave_room', 'c2s move', 's2c join_room', 's2c message', 's2c moved', 's2c patch', 's2c state'
]

test('the definitions are short', () => {
  for (const folder of [COLYSEUS, TOKEN_LOGIN]) {
    const files = ['protocol.toml', 'packets.wire', 'session.lua'].map(name => fs.readFileSync(path.join(root, folder, name), 'utf8'))
    assert.ok(files.join('').split('\n').length < 60, folder)
  }
})

test('500 bots take seats and move on Colyseus', { timeout }, async t => {
  const [{ target, counts }, file] = [await serve(t, 'colyseus'), path.join(scratch(t), 'play.jsonl')]
  const thresholds = ['bots.joined == 500', 'move.count == 2500', 'http.failed == 0'].flatMap(rule => ['--threshold', rule])
  const result = await play(t, COLYSEUS, target, PASSWORD, '--bots', 500, '--record', file, ...thresholds)
  assert.equal(result.code, 0, result.stdout + result.stderr)
  assert.deepEqual(result.checks, { arrived: { passed: 2500, failed: 0 } })
  assert.deepEqual(await counts(), { refused: 0, joined: 500, messages: 2500, consented: 500 })
  assert.deepEqual(await namesIn(t, file, COLYSEUS, PASSWORD), ROOM_PACKETS)
})

test("Colyseus's refusals come in its own words, and a password is tried once", { timeout }, async t => {
  const { target, counts } = await serve(t, 'colyseus')
  const wrong = await play(t, COLYSEUS, target, 'a-wrong-one', '--reconnect', '--duration', '60s')
  assert.deepEqual([wrong.code, wrong.disconnects, (await counts()).refused], [1, { wrong_password: 1 }, 1])
  assert.match((await play(t, COLYSEUS, target, PASSWORD, '--game', 'room=cellar')).stderr, /no seat: 520 .*"cellar" not defined/)
  assert.match((await play(t, COLYSEUS, target, PASSWORD, '--username', 'outlaw')).stderr, /no outlaws here/)
})

test('a bot sits in two Colyseus rooms at once', { timeout }, async t => {
  const { target, counts } = await serve(t, 'colyseus')
  process.env.SOCKBOT_PASSWORD = PASSWORD
  const bot = script(t, `return function(bot)
    local match = bot:connection()
    bot:join()
    match:join()
    for number, seat in ipairs({ bot, match }) do
      seat:send("move", { data = number })
      bot:check("own_answer", seat:expect("moved").data == number)
    end
  end`)
  const result = await run(t, bot, '--protocol', COLYSEUS, '--target', target, '--bots', 20)
  assert.deepEqual([result.code, result.bots.joined, result.checks.own_answer.passed], [0, 20, 40])
  assert.deepEqual(await counts(), { refused: 0, joined: 40, messages: 40, consented: 40 })
})

test("Colyseus's own client plays through the proxy", { timeout }, async t => {
  const [{ target, counts }, file] = [await serve(t, 'colyseus'), path.join(scratch(t), 'play.jsonl')]
  process.env.SOCKBOT_PASSWORD = PASSWORD
  const proxy = sockbot(t, 'proxy', '--protocol', COLYSEUS, '--target', target, '--listen', 0, '--duration', '60s', '--record', file)
  const client = new Client(`http://${await proxy.match(/listening on (\S+)\n/)}`)
  await assert.rejects(client.joinOrCreate('arena', { password: 'a-wrong-one' }), { code: 525 })
  const room = await client.joinOrCreate('arena', { name: 'ann', password: PASSWORD })
  const next = type => new Promise(resolve => room.onMessage(type, resolve))
  assert.equal((await next('profile')).password, PASSWORD)
  const patched = new Promise(resolve => room.onStateChange(state => state.moves === 1 && resolve()))
  room.send('move', { x: 1.5, y: -2 })
  assert.deepEqual(await next('moved'), { x: 1.5, y: -2 })
  await patched
  assert.equal(await room.leave(), 4000)
  assert.deepEqual(await counts(), { refused: 1, joined: 1, messages: 1, consented: 1 })
  proxy.child.kill('SIGINT')
  await proxy.finished
  assert.deepEqual(await namesIn(t, file, COLYSEUS, PASSWORD), ROOM_PACKETS)
})

test('each bot opens its WebSocket with its own token, which is not recorded', { timeout }, async t => {
  const [{ target, counts }, file] = [await serve(t, 'token'), path.join(scratch(t), 'play.jsonl')]
  const result = await play(t, TOKEN_LOGIN, target, PASSWORD, '--bots', 100, '--record', file, '--threshold', 'counters.greetings == 100')
  assert.equal(result.code, 0, result.stdout + result.stderr)
  assert.deepEqual(await namesIn(t, file, TOKEN_LOGIN, 'token-'), ['c2s say', 's2c said', 's2c welcome'])
  const wrong = await play(t, TOKEN_LOGIN, target, 'a-wrong-one', '--reconnect', '--duration', '60s')
  assert.match(wrong.stderr, /POST \/login: the server answered 401 wrong password/)
  assert.deepEqual(await counts(), { refused: 1, joined: 100, messages: 100, consented: 0 })
})

test("HTTPS is verified by the protocol's [tls], and one connection serves a bot's requests", { timeout }, async t => {
  const folder = scratch(t)
  const file = name => path.join(folder, name)
  execFileSync('openssl', [
    'req', '-x509', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-days', '1', '-subj', '/CN=site',
    '-keyout', 'site.key', '-out', 'site.pem'
  ], { cwd: folder, stdio: 'pipe' })
  const names = []
  const pair = { cert: fs.readFileSync(file('site.pem')), key: fs.readFileSync(file('site.key')) }
  const server = https.createServer(pair, (_, response) => {
    response.write('in ')
    response.end('chunks')
  })
  const target = await listen(t, server.on('secureConnection', socket => names.push(socket.servername)))
  const bot = script(t, 'return function(bot) for _ = 1, 3 do bot:check("whole", bot:http{ url = "/" }.body == "in chunks") end end')
  const trusting = settings => {
    fs.writeFileSync(file('protocol.toml'), `framing = { length = 'u8', id = 'u8' }\n[tls]\n${settings}`)
    return run(t, bot, '--protocol', folder, '--target', target)
  }
  assert.match((await trusting('')).stderr, /GET \/: .*certificate/)
  assert.deepEqual((await trusting("ca = 'site.pem'\nserver_name = 'site.test'")).checks, { whole: { passed: 3, failed: 0 } })
  assert.deepEqual(names, ['site.test'])

  server.setSecureContext({ ...pair, ca: pair.cert })
  Object.assign(server, { requestCert: true, rejectUnauthorized: true })
  assert.match((await trusting("ca = 'site.pem'")).stdout, /bad_certificate/)
  assert.equal((await trusting("ca = 'site.pem'\nclient_certificate = 'site.pem'\nclient_key = 'site.key'")).code, 0)
})
