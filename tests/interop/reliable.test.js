// sockbot's KCP and ENet as a bot, a server and a proxy, against the C libraries of both.
const assert = require('node:assert/strict')
const dgram = require('node:dgram')
const { once } = require('node:events')
const fs = require('node:fs')
const path = require('node:path')
const { test } = require('node:test')
const { run, scratch, script, sockbot, start } = require('./support')

const PASSWORD = 'open-sesame'
process.env.SOCKBOT_PASSWORD = PASSWORD
const BOTS = 500
const PLAY = `return function(bot)
  bot:join()
  for step = 1, 3 do
    bot:time("move", function()
      bot:send("Move", { x = bot.id, y = -step })
      local moved = bot:expect("Moved")
      bot:check("own move", moved.x == bot.id and moved.y == -step)
    end)
    bot:sleep(1)
  end
  bot:sleep(60)
end`
const LONG = `return function(bot)
  bot:join()
  for round = 1, 3 do
    local data = (bot.name .. round):rep(5000)
    bot:send("Echo", { data = data })
    bot:check("whole", bot:expect("Echoed", { timeout = 60 }).data == data)
  end
end`
const SERVE = `return function(client)
  client:on("Login", function(p) client:send("Welcome", { name = p.name }) end)
  client:on("Move", function(p) client:send("Moved", p) end)
  client:on("Echo", function(p) client:send("Echoed", p) end)
end`

const folder = path.join(__dirname, 'reliable')
const peer = (t, ...args) => start(t, 'python3', ['-B', path.join(folder, 'peers.py'), ...args])
const listening = program => program.match(/listening on \S+:(\d+)\n/)
const bots = (t, kind, port, source, ...more) =>
  run(t, script(t, source), '--protocol', path.join(folder, kind), '--target', `127.0.0.1:${port}`, ...more)
const proxy = (t, kind, port, ...more) =>
  sockbot(t, 'proxy', '--protocol', path.join(folder, kind), '--target', `127.0.0.1:${port}`, '--listen', 0, '--duration', '100s', ...more)

async function serve (t, kind) {
  const server = peer(t, kind)
  return { server, port: await server.match(/port (\d+)\n/) }
}

async function assertPlays (t, kind, port) {
  const { code, stdout, stderr } = await peer(t, kind, port).finished
  assert.deepEqual([code, stdout], [0, 'played\n'], stderr)
}

/** Checks that a recording lacks the password, and returns its packets. */
async function decoded (t, kind, file) {
  const recording = fs.readFileSync(file, 'utf8')
  assert.ok(!recording.includes(Buffer.from(PASSWORD).toString('hex')) && !recording.includes(PASSWORD))
  const { code, stdout, stderr } = await sockbot(t, 'decode', file, '--protocol', path.join(folder, kind), '--json').finished
  assert.equal(code, 0, stderr)
  return stdout.trim().split('\n').map(it => JSON.parse(it))
}

/** Stands before a port, loses every seventh datagram and repeats every fifth. */
async function lossy (t, port) {
  const bind = async () => {
    const socket = dgram.createSocket('udp4').bind(0, '127.0.0.1')
    t.after(() => socket.close())
    await once(socket, 'listening')
    return socket
  }
  const [front, back] = [await bind(), await bind()]
  let [client, count] = [0, 0]
  const pass = (socket, data, to) => {
    if (++count % 7) socket.send(data, to, '127.0.0.1')
    if (count % 5 === 0) socket.send(data, to, '127.0.0.1')
  }
  front.on('message', (data, from) => { client = from.port; pass(back, data, Number(port)) })
  back.on('message', data => pass(front, data, client))
  return front.address().port
}

for (const kind of ['kcp', 'enet']) {
  test(`${BOTS} bots log in and move over ${kind}, and their recording has names but no password`, async t => {
    const [{ port }, file] = [await serve(t, kind), path.join(scratch(t), 'bots.jsonl')]
    const thresholds = [`bots.online_peak >= ${BOTS}`, 'move.p99 < 20s'].flatMap(it => ['--threshold', it])
    const result = await bots(t, kind, port, PLAY, '--bots', BOTS, '--ramp', '2s', '--duration', '7s', '--record', file, ...thresholds)
    assert.equal(result.code, 0, result.stdout + result.stderr)
    assert.ok(result.checks['own move'].passed >= BOTS && result.checks['own move'].failed === 0)
    const packets = await decoded(t, kind, file)
    assert.deepEqual([...new Set(packets.map(it => it.name))].sort(), ['Login', 'Move', 'Moved', 'Welcome'])
    assert.equal(packets.filter(it => it.name === 'Welcome').length, BOTS)
  })

  test(`a bot opens ${kind} with a number of its own`, async t => {
    const { server, port } = await serve(t, kind)
    const result = await bots(t, kind, port, 'return function(bot) bot:join({ number = 4000000000 }) end')
    assert.deepEqual([result.code, await server.match(/opened with (\d+)/)], [0, '4000000000'], result.stderr)
  })

  test(`long messages cross a network that loses and repeats over ${kind}`, async t => {
    const result = await bots(t, kind, await lossy(t, (await serve(t, kind)).port), LONG)
    assert.deepEqual([result.code, result.checks], [0, { whole: { passed: 3, failed: 0 } }], result.stderr)
  })

  test(`the library's own ${kind} client plays through the proxy, with its own number`, async t => {
    const [{ server, port }, file] = [await serve(t, kind), path.join(scratch(t), 'proxy.jsonl')]
    const between = proxy(t, kind, port, '--record', file)
    await assertPlays(t, kind, await listening(between))
    assert.equal(await server.match(/opened with (\d+)/), '4242')
    if (kind === 'enet') assert.equal(await server.match(/left with (\d+)/), '5')
    between.child.kill('SIGINT')
    await between.finished
    assert.deepEqual((await decoded(t, kind, file)).map(it => it.name), ['Login', 'Welcome', 'Move', 'Moved', 'Echo', 'Echoed'])
  })

  test(`the library's own ${kind} client plays on serve`, async t => {
    const server = sockbot(t, 'serve', script(t, SERVE), '--protocol', path.join(folder, kind), '--listen', 0, '--duration', '100s')
    await assertPlays(t, kind, await listening(server))
  })
}

test('an ENet bot opens with its number, uses its channels, and reports the number that it is thrown out with', async t => {
  const { server, port } = await serve(t, 'enet')
  const source = `return function(bot)
    bot:join()
    bot:send("Move", { channel = 1, x = 1, y = 2 })
    bot:check("same channel", bot:expect("Moved").channel == 1)
    bot:send("Echo", { data = "cheat" })
    bot:sleep(60)
  end`
  for (const target of [port, await listening(proxy(t, 'enet', port))]) {
    const result = await bots(t, 'enet', target, source)
    assert.deepEqual([Object.keys(result.failures), result.checks['same channel'].passed], [['kicked'], 1])
    assert.match(result.stderr, /closed the connection with the number 77/)
  }
  assert.deepEqual([await server.match(/opened with (\d+)/), await server.match(/channel 1 (\w+)/)], ['7', 'unreliable'])
})
