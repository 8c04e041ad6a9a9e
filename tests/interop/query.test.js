// Each tool is given an IP address and a port, and told to try no other, so nothing leaves loopback.
const assert = require('node:assert/strict')
const { once } = require('node:events')
const path = require('node:path')
const { test } = require('node:test')
const { createClient } = require('minecraft-protocol')
const { start, sockbot, flyingSquid } = require('./support')

const NAME = 'sockbot practice server'
const names = count => Array.from({ length: count }, (_, row) => `Practice_Player${row + 1}`)

const serve = (t, protocol, settings) =>
  sockbot(t, 'serve', '-p', protocol, '--listen', 0, '--duration', '100s', ...Object.entries(settings).flatMap(it => ['--set', it.join('=')]))
    .match(/listening on (\S+)\n/)

async function json (running) {
  const { code, stdout, stderr } = await running.finished
  assert.equal(code, 0, stdout + stderr)
  return JSON.parse(stdout)
}

const gamedig = (t, type, address) =>
  json(start(t, 'node', [path.join(__dirname, 'node_modules/gamedig/bin/gamedig.js'), '--type', type, '--givenPortOnly', address]))

const mcstatus = (t, call, address) => json(start(t, 'python', ['-c', `
import json, sys, mcstatus
server = mcstatus.JavaServer.lookup(sys.argv[1])
print(json.dumps(${call}))`, address]))

for (const settings of [{}, { challenge: 0, players: 64 }, { challenge: -1894412207, players: 120 }, { challenge: 0, players: 0 }]) {
  const players = settings.players ?? 3
  const expected = [NAME, 'Practice', players, Math.max(players, 64), names(players)]
  const label = JSON.stringify(settings)

  test(`gamedig reads our GameSpy 3 server with ${label}`, async t => {
    const it = await gamedig(t, 'battlefield2142', await serve(t, 'gamespy3', settings))
    assert.deepEqual([it.name, it.map, it.numplayers, it.maxplayers, it.players.map(player => player.name)], expected)
    assert.deepEqual(it.players.map(player => player.raw.score), names(players).map((_, row) => 10 * (row + 1)))
    assert.deepEqual(it.raw.playerTeamInfo.t.map(row => row.team), ['Pac', 'EU'])
  })

  test(`mcstatus reads our GameSpy 3 server with ${label}`, async t => {
    const it = await mcstatus(t, 'server.query().as_dict()', await serve(t, 'gamespy3', settings))
    assert.deepEqual([it.motd, it.map_name, it.players.online, it.players.max, it.players.list], expected)
  })

  test(`quakestat reads our GameSpy 3 server with ${label}`, async t => {
    const kind = settings.challenge === 0 ? '-gs3' : '-gs4'
    const [it] = await json(start(t, 'quakestat', ['-json', '-P', '-noportoffset', kind, await serve(t, 'gamespy3', settings)]))
    assert.deepEqual([it.name, it.map, it.numplayers, it.maxplayers, it.players.map(player => player.name).sort()], expected.with(4, names(players).sort()))
  })
}

test('gamedig and mcstatus read our Minecraft server', async t => {
  const address = await serve(t, 'minecraft@1.21.1', { max_players: 7 })
  const dug = await gamedig(t, 'protocol-minecraftvanilla', address)
  assert.deepEqual([dug.raw.description.text, dug.raw.version.name, dug.numplayers, dug.maxplayers], [NAME, '1.21.1', 0, 7])
  const [it, ping] = await mcstatus(t, '[server.status().as_dict(), server.ping()]', address)
  assert.deepEqual([it.motd, it.version.name, it.version.protocol, it.players.online, it.players.max], [NAME, '1.21.1', 767, 0, 7])
  assert.ok(ping > 0)
})

for (const version of ['1.8.9', '1.16.5', '1.21.4']) {
  test(`we read flying-squid ${version} as mcstatus does`, async t => {
    const port = await flyingSquid(t, version, { motd: '§aSquid §lCafé' })
    const player = createClient({ host: '127.0.0.1', port: Number(port), version, username: 'Ann', auth: 'offline' })
    player.on('error', () => {})
    t.after(() => player.end())
    await once(player, 'login')
    const ours = await json(sockbot(t, 'query', 'minecraft', `127.0.0.1:${port}`, '--json', '--timeout', '30s'))
    const theirs = await mcstatus(t, 'server.status(version=-1).as_dict()', `127.0.0.1:${port}`)
    assert.deepEqual([ours.name, ours.players, ours.max_players], ['Squid Café', 1, 100])
    assert.deepEqual([ours.version, ours.player_names], [theirs.version.name, (theirs.players.sample ?? []).map(it => it.name)])
  })
}

for (const settings of [{}, { players: 120, rules: 300 }]) {
  test(`we read our A2S server with ${JSON.stringify(settings)} as gamedig and python-a2s do`, async t => {
    const address = await serve(t, 'a2s', settings)
    const { name, map, version, players, max_players: most, player_names: playerNames, raw } =
      await json(sockbot(t, 'query', 'a2s', address, '--json', '--timeout', '30s'))
    assert.deepEqual([name, playerNames, Object.keys(raw.rules).length], [NAME, names(settings.players ?? 3), settings.rules ?? 3])
    const theirs = await json(start(t, 'python', ['-c', `
import a2s, json, sys
host, port = sys.argv[1].split(":")
address = (host, int(port))
it = a2s.info(address, 30)
rows = [dict(index=row.index, name=row.name, score=row.score, seconds=row.duration) for row in a2s.players(address, 30)]
print(json.dumps([it.server_name, it.map_name, it.version, it.player_count, it.max_players, it.port, it.keywords, it.game_id, rows, a2s.rules(address, 30)]))`, address]))
    assert.deepEqual([name, map, version, players, most, raw.port, raw.keywords, raw.game_id, raw.player_rows, raw.rules], theirs)
    const dug = await gamedig(t, 'protocol-valve', address)
    assert.deepEqual([dug.name, dug.map, dug.numplayers, dug.maxplayers, dug.players.map(it => it.name).sort()], [name, map, players, most, playerNames.toSorted()])
  })
}
