// Online mode against minecraft-protocol's server and a mock session server. Nothing here leaves loopback.
const assert = require('node:assert/strict')
const { execFileSync } = require('node:child_process')
const { once } = require('node:events')
const fs = require('node:fs')
const http = require('node:http')
const https = require('node:https')
const path = require('node:path')
const { test } = require('node:test')
const minecraftData = require('minecraft-data')
const yggdrasil = require('yggdrasil')
const protocol = require('minecraft-protocol')
const { run, script, scratch } = require('./support')

const timeout = 200_000
const [TOKEN, UUID] = ['s3cret-t0ken', '11111111222243338444555555555555']

const askSessionServer = yggdrasil.server
let sessionHost = 'http://127.0.0.1:0'
// minecraft-protocol would ask Mojang.
yggdrasil.server = () => askSessionServer({ host: sessionHost })

async function listen (t, server) {
  t.after(() => server.close().closeAllConnections())
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return server.address().port
}

/** `refuse` may answer a join in its own way. */
async function sessionServer (t, refuse = () => false) {
  const joins = []
  const handle = async (request, response) => {
    const url = new URL(request.url, 'http://127.0.0.1')
    if (url.pathname === '/session/minecraft/hasJoined') {
      const join = joins.find(it => it.serverId === url.searchParams.get('serverId') && it.accessToken.startsWith(TOKEN))
      return response.end(JSON.stringify(join ? { id: join.selectedProfile, name: url.searchParams.get('username'), properties: [] } : {}))
    }
    joins.push(JSON.parse(Buffer.concat(await request.toArray())))
    if (url.pathname !== '/session/minecraft/join' || !refuse(response, joins.at(-1))) response.writeHead(204).end()
  }
  sessionHost = `http://127.0.0.1:${await listen(t, http.createServer(handle))}`
  return { joins, handle, address: sessionHost }
}

async function gameServer (t, version) {
  const [server, players] = [protocol.createServer({ host: '127.0.0.1', port: 0, 'online-mode': true, version }), []]
  t.after(() => server.close())
  server.on('playerJoin', client => {
    players.push(`${client.username} ${client.uuid.replaceAll('-', '')} ${client.serverHost}`)
    client.write('login', { gameMode: 0, dimension: 0, difficulty: 0, maxPlayers: 1, levelType: 'flat', ...minecraftData(version).loginPacket, entityId: 1 })
    client.write('position', { teleportId: 1, x: 0, y: 64, z: 0, dx: 0, dy: 0, dz: 0, yaw: 0, pitch: 0, flags: 0 })
    client.once('position_look', () => client.write('update_time', { age: 0n, time: 0n, gameTime: 0n, clockUpdates: [] }))
  })
  await once(server, 'listening')
  return { server, players, flags: ['--protocol', `minecraft@${version}`, '--target', `127.0.0.1:${server.socketServer.address().port}`] }
}

async function login (t, game, address, environment, ...flags) {
  const source = script(t, 'return function(bot) bot:join() bot:expect("update_time") end')
  // No other service has anything to give, so the bot plays without a chat key.
  const nothing = `http://127.0.0.1:${await listen(t, http.createServer((_, response) => response.writeHead(404).end()))}`
  const others = ['microsoft', 'xbox_user', 'xbox_xsts', 'services'].flatMap(name => ['--game', `${name}_server=${nothing}`])
  flags.push(...others, '--game', `sign_in_folder=${scratch(t)}`)
  Object.assign(process.env, environment)
  const running = run(t, source, ...game.flags, '--game', `session_server=${address}`, '-vvv', ...flags)
  for (const name in environment) delete process.env[name]
  const result = await running
  assert.ok(!JSON.stringify(result).includes(TOKEN), 'the token was shown')
  return result
}

const withToken = { SOCKBOT_MINECRAFT_TOKEN: `${TOKEN} ${UUID}` }

for (const version of ['1.8.9', '1.16.5', '1.19', '1.19.2', '1.19.4', '1.20.6', '26.1']) {
  test(`a token from the environment gets into an online server, ${version}`, { timeout }, async t => {
    const [session, game] = [await sessionServer(t), await gameServer(t, version)]
    const result = await login(t, game, session.address, withToken, '--game', 'handshake_host=play.invalid')
    assert.equal(result.code, 0, result.stdout + result.stderr)
    assert.deepEqual(game.players, [`bot1 ${UUID} play.invalid`])
  })
}

test('a command gives each bot its token, and a slow one holds no other bot up', { timeout }, async t => {
  const [session, game] = [await sessionServer(t), await gameServer(t, '1.21.4')]
  const done = path.join(scratch(t), 'done')
  game.server.on('playerJoin', () => game.players.length === 7 && fs.writeFileSync(done, ''))
  const command = `while [ $SOCKBOT_BOT = bot1 ] && [ ! -e ${done} ]; do sleep 0.1; done; echo $T-$SOCKBOT_BOT ${UUID.slice(0, -1)}$SOCKBOT_BOT_ID`
  const result = await login(t, game, session.address, { T: TOKEN }, '--bots', 8, '--threads', 1, '--game', `token_command=${command}`)
  assert.equal(result.code, 0, result.stdout + result.stderr)
  assert.deepEqual([session.joins.length, session.joins.at(-1).accessToken], [8, `${TOKEN}-bot1`])
})

test('refusals have their causes, and never show the token', { timeout }, async t => {
  const elsewhere = await sessionServer(t)
  let answer
  const session = await sessionServer(t, (response, join) => response.writeHead(answer[0], { location: elsewhere.address }).end(JSON.stringify({ error: answer[1], ...join })))
  const game = await gameServer(t, '1.21.4')
  for (answer of [[403, TOKEN, 'wrong_password'], [403, 'UserBannedException', 'banned'], [403, 'InsufficientPrivilegesException', 'banned'], [403, 'AuthenticationUnavailableException', 'session_server'], [403, undefined, 'session_server'], [429, 'ForbiddenOperationException', 'session_server'], [503, '', 'session_server'], [307, '', 'session_server']]) {
    const proxies = { http_proxy: elsewhere.address, ALL_PROXY: elsewhere.address }
    assert.deepEqual((await login(t, game, session.address, { ...withToken, ...proxies })).disconnects, { [answer[2]]: 1 })
  }
  assert.deepEqual([elsewhere.joins, game.players], [[], []])
  for (const command of ['echo $T >&2; exit 3', 'echo $T', 'echo $T $T', 'true']) {
    assert.deepEqual((await login(t, game, session.address, { T: TOKEN }, '--game', `token_command=${command};`)).disconnects, { token_command: 1 })
  }
  assert.deepEqual((await login(t, game, session.address, {})).disconnects, { online_mode: 1 })
  const unpaired = await login(t, game, session.address, { SOCKBOT_MINECRAFT_TOKEN: TOKEN })
  assert.deepEqual([unpaired.code, /UUID/.test(unpaired.stderr)], [2, true])
})

test('over TLS the token goes only to a server whose certificate is trusted', { timeout }, async t => {
  const [session, game, folder] = [await sessionServer(t), await gameServer(t, '1.21.4'), scratch(t)]
  const [mine, other] = ['mine', 'other'].map(name => {
    const [key, cert] = ['key', 'cert'].map(kind => path.join(folder, `${name}.${kind}`))
    const extensions = ['subjectAltName=IP:127.0.0.1', 'basicConstraints=critical,CA:FALSE'].flatMap(it => ['-addext', it])
    execFileSync('openssl', ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-subj', `/CN=${name}`, '-keyout', key, '-out', cert, ...extensions], { stdio: 'ignore' })
    return { file: cert, key: fs.readFileSync(key), cert: fs.readFileSync(cert) }
  })
  const address = `https://127.0.0.1:${await listen(t, https.createServer(mine, session.handle))}`
  const refused = await login(t, game, address, { ...withToken, SSL_CERT_FILE: other.file })
  assert.deepEqual([refused.disconnects, session.joins, /certificate/.test(refused.stderr)], [{ session_server: 1 }, [], true])
  const result = await login(t, game, address, { ...withToken, SSL_CERT_FILE: mine.file })
  assert.deepEqual([result.code, session.joins.length], [0, 1], result.stderr)
})

test('from 1.20.5 a server may encrypt without checking accounts', { timeout }, async t => {
  const [session, game] = [await sessionServer(t), await gameServer(t, '1.20.6')]
  game.server.on('connection', client => {
    const write = client.write.bind(client)
    client.write = (name, fields) => {
      if (name === 'encryption_begin') game.server.onlineModeExceptions.bot1 = true
      write(name, name === 'encryption_begin' ? { ...fields, shouldAuthenticate: false } : fields)
    }
  })
  const result = await login(t, game, session.address, withToken)
  assert.deepEqual([result.code, result.traffic.sent.encryption_begin.packets, session.joins], [0, 1, []], result.stderr)
})
