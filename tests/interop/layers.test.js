// The definitions in scripts/protocols against the real servers. Each listens on 127.0.0.1 only, and announces nothing.
const assert = require('node:assert/strict')
const dgram = require('node:dgram')
const { once } = require('node:events')
const fs = require('node:fs')
const net = require('node:net')
const os = require('node:os')
const path = require('node:path')
const { test } = require('node:test')
const { run, scratch, script, sockbot, start } = require('./support')

const PASSWORD = process.env.SOCKBOT_PASSWORD = 'correct-horse-7'
const shipped = name => [`scripts/protocols/${name}/bot.lua`, '-p', `scripts/protocols/${name}`]

/** These servers cannot be told to pick a port. */
async function freePort (kind) {
  const socket = kind === 'udp' ? dgram.createSocket('udp4').bind(0, '127.0.0.1') : net.createServer().listen(0, '127.0.0.1')
  await once(socket, 'listening')
  const { port } = socket.address()
  await once(socket.close(), 'close')
  return port
}

function write (t, name, text) {
  const file = path.join(scratch(t), name)
  fs.writeFileSync(file, text)
  return file
}

async function output (running) {
  const { code, stdout, stderr } = await running.finished
  assert.equal(code, 0, stdout + stderr)
  return stdout
}

function passed (result) {
  assert.equal(result.code, 0, result.stdout + result.stderr)
  assert.deepEqual([result.disconnects, result.undecodable], [{}, {}])
  return result
}

/** A recording's packets, all of which must have names. The password must not be in it. */
async function decoded (t, name, file) {
  assert.ok(!fs.readFileSync(file, 'utf8').includes(Buffer.from(PASSWORD).toString('hex')))
  const lines = await output(sockbot(t, 'decode', file, '-p', `scripts/protocols/${name}`, '--json'))
  const packets = lines.trim().split('\n').map(line => JSON.parse(line))
  assert.deepEqual(packets.filter(it => !it.name || !it.fields).map(it => it.id), [])
  return packets
}

const namesOf = packets => [...new Set(packets.map(it => it.name))].sort()

/** Runs `use` with the port of a recording proxy, and gives the packets that went through it. */
async function throughProxy (t, name, port, flags, use) {
  const file = path.join(scratch(t), 'proxy.jsonl')
  const proxy = sockbot(t, 'proxy', '-p', `scripts/protocols/${name}`, '--target', `127.0.0.1:${port}`, '--listen', 0, '--duration', '170s', '--record', file, ...flags)
  await use(await proxy.match(/listening on \S+:(\d+)/))
  proxy.child.kill('SIGINT')
  assert.doesNotMatch((await proxy.finished).stderr, /warn|error/i)
  return decoded(t, name, file)
}

/** Minetest says that a player has left a moment before their name is free again. */
async function runWhenFree (t, ...flags) {
  for (let tries = 1; ; tries++) {
    const result = await run(t, ...flags)
    if (!result.failures.already_online || tries === 50) return result
  }
}

async function refusal (t, name, port) {
  const accounts = write(t, 'accounts.csv', 'username,password\nbot1,not-the-password\n')
  return Object.keys((await runWhenFree(t, ...shipped(name), '--target', `127.0.0.1:${port}`, '--accounts', accounts)).failures)
}

async function redis (t) {
  const port = await freePort('tcp')
  await start(t, 'redis-server', ['--bind', '127.0.0.1', '--port', port, '--requirepass', PASSWORD, '--save', '', '--dir', scratch(t)]).match(/(Ready) to accept/)
  return port
}

const redisCli = (t, port, ...words) =>
  output(start(t, 'redis-cli', ['-h', '127.0.0.1', '-p', port, '-a', PASSWORD, '--no-auth-warning', '--no-raw', ...words]))

test('500 bots log in to Redis and keep values that hold CRLF', async t => {
  const port = await redis(t)
  const file = path.join(scratch(t), 'run.jsonl')
  const result = passed(await run(t, ...shipped('redis'), '--target', `127.0.0.1:${port}`, '--bots', 500, '--duration', '8s', '--threshold', 'get.p99 < 20s', '--record', file))
  assert.deepEqual(result.bots, { started: 500, joined: 500, online_peak: 500, failed: 0 })
  assert.ok(result.checks['same value'].passed >= 500 && result.checks['same value'].failed === 0)
  assert.equal(await redisCli(t, port, 'DBSIZE'), '(integer) 500\n')
  assert.match(await redisCli(t, port, 'GET', 'sockbot:bot500'), /^"round \d+\\r\\n\$5\\r\\n\\x00\\xff"\n$/)
  assert.deepEqual(namesOf(await decoded(t, 'redis', file)), ['Auth', 'Command', 'Reply', 'Status'])
  assert.deepEqual(await refusal(t, 'redis', port), ['wrong_password'])
  t.diagnostic(JSON.stringify({ checks: result.checks, get_p99_ms: result.timings.get.p99_ms, cpu_s: result.generator.cpu_s }))
})

test('commands that are open at once each get their own reply from Redis', async t => {
  const result = passed(await run(t, script(t, `return function(bot)
    bot:join()
    local function command(name, ...) return bot:request("Command", { name = name, _rest = { ... } }).value end
    -- Neither a reply that comes too late nor one that nothing waits for may be taken for another's.
    local slow = { name = "BLPOP", _rest = { "none", "0.5" } }
    print(select(2, pcall(bot.request, bot, "Command", slow, { timeout = 0.01 })).cause)
    bot:send("Command", { name = "PING" })
    for n = 1, 3 do bot:after(0, function() print(command("INCRBY", "key" .. n, tostring(n)).text) end) end
    bot:after(0, function() print(select(2, pcall(command, "NOPE")).cause) end)
    bot:after(0, function()
      local values = command("MGET", "key2", "none")
      print(values[1] .. " " .. values[2].text)
    end)
  end`), '-p', 'scripts/protocols/redis', '--target', `127.0.0.1:${await redis(t)}`))
  assert.deepEqual(result.stdout.split('\n').slice(0, 6), ['timeout', '1', '2', '3', 'denied', '2 -1'])
})

test('redis-cli gets the same answers through the proxy, but for the one that is edited', async t => {
  const port = await redis(t)
  const edit = script(t, 'return function(conn) conn:on_server("Status", function(p) p.value.text = p.value.text:gsub("PONG", "PANG") end) end')
  const commands = [['SET', 'k', 'a\r\nb'], ['GET', 'k'], ['GET', 'none'], ['INCR', 'k'], ['BLPOP', 'none', '0.01'], ['STRLEN', 'k'],
    ['EVAL', "return {1, {'x', {}}, false, string.rep('y', 300000)}", 0]]
  const packets = await throughProxy(t, 'redis', port, ['--script', edit], async proxy => {
    for (const words of commands) assert.equal(await redisCli(t, proxy, ...words), await redisCli(t, port, ...words))
    assert.equal(await redisCli(t, proxy, 'PING'), 'PANG\n')
    // The proxy has not been told of these passwords, so only the definition can hide them.
    for (const name of ['AUTH', 'Auth']) await redisCli(t, proxy, name, `hush-${name}`)
    for (const name of ['HELLO', 'hello']) await redisCli(t, proxy, name, 2, 'AUTH', 'default', `hush-${name}`)
  })
  assert.deepEqual(namesOf(packets), ['Auth', 'Command', 'Error', 'Hello', 'Reply', 'Status'])
  assert.doesNotMatch(JSON.stringify(packets), /hush/)
})

test('a Minetest bot registers, logs in again by SRP, also through the proxy, and reads a split message', async t => {
  const port = await freePort('udp')
  const settings = write(t, 'minetest.conf', 'bind_address = 127.0.0.1\nipv6_server = false\nserver_announce = false\nmg_name = singlenode\n')
  const home = scratch(t)
  // Debian's wrapper in /usr/games would add the system's settings.
  const server = start(t, 'env', [`HOME=${home}`, '/usr/lib/minetest/minetestserver', '--config', settings, '--port', port, '--gameid', 'minetest', '--world', path.join(home, 'world'), '--logfile', ''])
  await server.match(/(listening) on 127.0.0.1/)
  let visits = 0
  const visit = async (port, ...flags) => {
    const result = passed(await runWhenFree(t, ...shipped('minetest'), '--target', `127.0.0.1:${port}`, ...flags))
    assert.ok(/^<bot1> I know (\d+) items/.exec(result.stdout)[1] > 300, result.stdout)
    // The server would take half a minute to notice a client that had not said goodbye.
    await server.match(new RegExp(`(?:[^]*?(bot1 leaves game)){${++visits}}`))
  }
  const file = path.join(scratch(t), 'run.jsonl')
  await visit(port, '--record', file)
  assert.ok(namesOf(await decoded(t, 'minetest', file)).includes('Register'))

  await visit(port, '--record', file)
  const proxied = await throughProxy(t, 'minetest', port, [], visit)
  for (const packets of [await decoded(t, 'minetest', file), proxied]) {
    const fields = name => packets.find(it => it.name === name).fields
    assert.deepEqual([fields('Hello').ways.srp, fields('SrpB').public.length > 500], [true, true])
    assert.match(fields('SrpM').proof, /^(..)\1{31}$/)
    assert.ok(fields('ItemDefinitions').zlib.length / 2 > 10 * 512)
  }
  assert.deepEqual(await refusal(t, 'minetest', port), ['wrong_password'])
})

test('500 bots publish and subscribe on Mosquitto, whose own clients work through the proxy', async t => {
  const port = await freePort('tcp')
  const users = write(t, 'users', Array.from({ length: 500 }, (_, row) => `bot${row + 1}:${PASSWORD}\n`).join(''))
  await output(start(t, 'mosquitto_passwd', ['-U', users]))
  const settings = write(t, 'mosquitto.conf', `listener ${port} 127.0.0.1\npassword_file ${users}\nuser ${os.userInfo().username}\nlog_type information\n`)
  await start(t, 'mosquitto', ['-c', settings]).match(/(running)/)
  const file = path.join(scratch(t), 'run.jsonl')
  const result = passed(await run(t, ...shipped('mqtt'), '--target', `127.0.0.1:${port}`, '--bots', 500, '--duration', '8s', '--threshold', 'publish.p99 < 20s', '--record', file))
  assert.deepEqual(result.bots, { started: 500, joined: 500, online_peak: 500, failed: 0 })
  assert.ok(result.checks['in order'].passed >= 500 && result.checks['in order'].failed === 0)
  assert.deepEqual(namesOf(await decoded(t, 'mqtt', file)), ['ConnAck', 'Connect', 'Disconnect', 'PubAck', 'PublishAcked', 'SubAck', 'Subscribe'])
  assert.deepEqual(await refusal(t, 'mqtt', port), ['wrong_password'])
  t.diagnostic(JSON.stringify({ checks: result.checks, publish_p99_ms: result.timings.publish.p99_ms, cpu_s: result.generator.cpu_s }))

  const packets = await throughProxy(t, 'mqtt', port, [], async proxy => {
    const flags = ['-h', '127.0.0.1', '-p', proxy, '-u', 'bot1', '-P', PASSWORD, '-t', 'news', '--will-topic', 'gone']
    await output(start(t, 'mosquitto_pub', [...flags, '-q', 1, '-r', '-m', 'x'.repeat(300)]))
    assert.equal(await output(start(t, 'mosquitto_sub', [...flags, '-C', 1])), `${'x'.repeat(300)}\n`)
  })
  assert.deepEqual(packets.filter(it => it.fields.topic).map(it => it.name), ['RetainedAcked', 'Retained'])
})
