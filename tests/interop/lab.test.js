// The proxy between mineflayer and flying-squid, and `decode` on tshark's captures.
const assert = require('node:assert/strict')
const { once } = require('node:events')
const fs = require('node:fs')
const path = require('node:path')
const { test } = require('node:test')
const { setTimeout: sleep } = require('node:timers/promises')
const mineflayer = require('mineflayer')
const { scratch, start, sockbot, run, script, flyingSquid } = require('./support')

const timeout = 120_000
const listening = /listening on .*:(\d+)\n/
process.env.SOCKBOT_PASSWORD = 'practice'

async function decode (t, ...args) {
  const { code, stdout, stderr } = await sockbot(t, 'decode', '--json', ...args).finished
  assert.equal(code, 0, stderr)
  return stdout.trim().split('\n').map(line => JSON.parse(line))
}

async function until (emitter, event, holds) {
  const late = sleep(15_000, null, { ref: false }).then(() => assert.fail(`no fitting ${event} came`))
  return Promise.race([late, new Promise(resolve => emitter.on(event, value => holds(value) && resolve(value)))])
}

const REWRITE = `return function(conn)
  conn:on_client(conn.protocol.number < 759 and "chat" or "chat_message", function(p)
    p.message = p.message:gsub("cat", "tiger")
  end)
end`

for (const version of ['1.8.9', '1.16.5', '1.21.4']) {
  test(`mineflayer plays on flying-squid while the proxy rewrites its chat, ${version}`, { timeout }, async t => {
    const [direct, record] = [Number(await flyingSquid(t, version, { 'view-distance': 3 })), path.join(scratch(t), 'proxy.jsonl')]
    const proxy = sockbot(t, 'proxy', '-p', 'minecraft', '-t', `127.0.0.1:${direct}`, '-l', 0, '--script', script(t, REWRITE), '--record', record)
    const join = async (username, port) => {
      const bot = mineflayer.createBot({ host: '127.0.0.1', port, username, auth: 'offline', version })
      t.after(() => bot.end())
      await once(bot, 'spawn')
      await bot.waitForChunksToLoad()
      return bot
    }
    const [alice, witness] = [await join('Alice', Number(await proxy.match(listening))), await join('Bob', direct)]

    const heard = [alice, witness].map(bot => until(bot, 'messagestr', text => text.includes('I have a')))
    alice.chat('I have a cat')
    for (const text of await Promise.all(heard)) assert.match(text, /Alice.*I have a tiger$/)

    const seen = until(witness, 'entityMoved', entity => entity.id === alice.entity.id)
    alice.setControlState('jump', true)
    alice.setControlState('forward', true)
    await seen

    proxy.child.kill('SIGINT')
    const { stdout, stderr } = await proxy.finished
    assert.equal(stdout, 'connections 1, changed 1\n')
    assert.doesNotMatch(stderr, /connection 1:/)
    const packets = await decode(t, record, '-p', 'minecraft')
    assert.ok(packets.some(packet => packet.name === 'map_chunk'))
    t.diagnostic(`${packets.length} packets`)
  })
}

const SECRETS = new Set(['password', 'Password', 'SecretAnswer'])

// A recording hides the password wherever it stands, and the practice servers use that word in their own texts.
function mask (key, value) {
  if (SECRETS.has(key)) return '*'.repeat(value.length)
  return typeof value === 'string' ? value.replaceAll('practice', '********') : value
}

const PLAY = `return function(bot)
  bot:join()
  bot:step("n")
  bot:say("hello")
  bot:expect_event("chat", { where = function(e) return e.text:find("hello") end })
  bot:sleep(1)
  bot:quit()
end`

for (const [protocol, host, format] of [['lineage', '127.0.0.1', 'pcapng'], ['mir2', '[::1]', 'pcap'], ['minecraft@1.21.1', '127.0.0.1', 'pcapng']]) {
  test(`tshark's capture decodes as the run's own recording does, ${protocol}`, { timeout }, async t => {
    const [capture, record] = ['capture', 'run.jsonl'].map(name => path.join(scratch(t), name))
    const port = await sockbot(t, 'serve', '-p', protocol, '-l', `${host}:0`).match(listening)
    const tshark = start(t, 'tshark', ['-n', '-i', 'lo', '-f', `tcp port ${port}`, '-a', 'duration:100', '-F', format, '-w', capture, '-P', '-l'])
    await tshark.match(/(Capture started)/)
    const result = await run(t, script(t, PLAY), '-p', protocol, '-t', `${host}:${port}`, '--record', record)
    assert.equal(result.code, 0, result.stdout + result.stderr)
    await tshark.match(/(FIN[^]*FIN|RST)/)
    await sleep(300)
    tshark.child.kill('SIGINT')
    await tshark.finished

    const [captured, recorded] = await Promise.all([capture, record].map(file => decode(t, file, '-p', protocol)))
    const sent = (packets, from, replacer) =>
      packets.filter(({ dir }) => dir === from).map(({ id, name, fields }) => JSON.stringify([id, name, fields], replacer))
    assert.deepEqual(sent(recorded, 'c2s'), sent(captured, 'c2s', mask))
    // A server may answer the bot's goodbye, which the bot no longer reads.
    const answers = sent(recorded, 's2c')
    assert.deepEqual(answers, sent(captured, 's2c', mask).slice(0, answers.length))
    assert.ok(recorded.length > 15 && captured.length - recorded.length <= 1, `${captured.length} and ${recorded.length}`)
    assert.equal(JSON.stringify(captured).includes('"practice"'), !protocol.startsWith('minecraft'))

    for (const view of [['-x'], ['-q', '-z', 'follow,tcp,hex,0']]) {
      const dump = path.join(scratch(t), 'dump.txt')
      fs.writeFileSync(dump, (await start(t, 'tshark', ['-n', '-r', capture, ...view]).finished).stdout)
      const pasted = await decode(t, dump, '-p', protocol)
      for (const from of ['c2s', 's2c']) assert.deepEqual(sent(pasted, from), sent(captured, from), view.join(' '))
    }
    t.diagnostic(`${captured.length} captured, ${recorded.length} recorded`)
  })
}
