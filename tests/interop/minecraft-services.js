// Mocks of Microsoft's, Xbox's and Mojang's services on one loopback port, and a game server that trusts them.
const assert = require('node:assert/strict')
const crypto = require('node:crypto')
const { once } = require('node:events')
const http = require('node:http')
const path = require('node:path')
const { setTimeout: sleep } = require('node:timers/promises')
const minecraftData = require('minecraft-data')
const yggdrasil = require('yggdrasil')
const { scratch, sockbot } = require('./support')

const newKeyPair = () => crypto.generateKeyPairSync('rsa', { modulusLength: 2048 })
const mojang = newKeyPair()
const playerKeys = [newKeyPair(), newKeyPair()]

// minecraft-protocol would ask the real session server, and trust only Mojang's key.
let sessionHost = 'http://127.0.0.1:0'
const askSessionServer = yggdrasil.server
yggdrasil.server = () => askSessionServer({ host: sessionHost })
require('minecraft-protocol/src/server/constants').mojangPublicKeyPem = mojang.publicKey.export({ type: 'spki', format: 'pem' })
const protocol = require('minecraft-protocol')

const CLIENT_ID = 'the-users-own'
/** Every token starts with it. */
const SECRET = 's3cret'
const DAY = 86400
const PROFILES = { Ann: '11111111222243338444555555555555', Bob: '21111111222243338444555555555555' }
const SETTINGS = ['microsoft_server', 'xbox_user_server', 'xbox_xsts_server', 'services_server', 'session_server']

function i64 (number) {
  const bytes = Buffer.alloc(8)
  bytes.writeBigInt64BE(BigInt(number))
  return bytes
}

const uuidBytes = uuid => Buffer.from(uuid.replaceAll('-', ''), 'hex')

/** With the wrong labels and long lines that the real service has. */
const pem = (label, der) => `-----BEGIN RSA ${label} KEY-----\n${der.toString('base64').match(/.{1,76}/g).join('\n')}\n-----END RSA ${label} KEY-----\n`

async function until (condition) {
  while (!condition()) await sleep(20, null, { ref: false })
}

class Services {
  /** Who is at the browser. */
  user = 'Ann'
  /** In seconds, for those that are given from now on. */
  tokenLife = DAY
  keyLife = 2 * DAY
  /** The last part of each request's path. */
  calls = []
  /** The same, for each request whose token was not good. */
  refusals = []
  /** By the last part of a path: a function that may give `[status, body, headers]` in the service's place. */
  overrides = {}
  tokens = new Map()
  joins = new Map()

  static async start (t) {
    const services = new Services()
    const server = http.createServer(async (request, response) => {
      const [status, body = '', headers] = await services.answer(request)
      const isPage = typeof body === 'string'
      response.writeHead(status, { 'content-type': isPage ? 'text/html' : 'application/json', ...headers })
      response.end(isPage ? body : JSON.stringify(body))
    })
    t.after(() => server.close().closeAllConnections())
    await once(server.listen(0, '127.0.0.1'), 'listening')
    sessionHost = services.address = `http://127.0.0.1:${server.address().port}`
    services.folder = path.join(scratch(t), 'sign-ins')
    services.flags = [...SETTINGS.map(name => `${name}=${services.address}`), `sign_in_folder=${services.folder}`].flatMap(it => ['--game', it])
    return services
  }

  /** Runs `sockbot login`. */
  async login (t, user = 'Ann') {
    this.user = user
    return assertDiscreet(await sockbot(t, 'login', 'minecraft', '--client-id', CLIENT_ID, '-vvv', ...this.flags).finished)
  }

  count (call) {
    return this.calls.filter(it => it === call).length
  }

  issue (kind, user, life = DAY) {
    const token = `${SECRET}-${kind}-${crypto.randomUUID()}`
    this.tokens.set(token, { kind, user, expires: Date.now() + life * 1000 })
    return token
  }

  owner (kind, token) {
    const known = this.tokens.get(token)
    return known?.kind === kind ? known.user : undefined
  }

  revokeAccessTokens () {
    for (const [token, { kind }] of this.tokens) if (kind === 'minecraft') this.tokens.delete(token)
  }

  /** Waits until the short-lived access tokens have expired. Only then are they refused, so a slow machine does no harm. */
  async outliveTokens () {
    this.tokenLife = DAY
    const shortLived = [...this.tokens].filter(([, it]) => it.kind === 'minecraft' && it.expires < Date.now() + DAY * 500)
    await until(() => shortLived.every(([, it]) => it.expires < Date.now()))
    for (const [token] of shortLived) this.tokens.delete(token)
  }

  async answer (request) {
    const url = new URL(request.url, this.address)
    const call = url.pathname.split('/').at(-1)
    const text = Buffer.concat(await request.toArray()).toString()
    const body = text.startsWith('{') ? JSON.parse(text) : Object.fromEntries(new URLSearchParams(text))
    this.calls.push(call)
    if (request.method === 'POST' && !request.headers['content-length']) return [411]
    const bearer = this.owner('minecraft', request.headers.authorization?.replace('Bearer ', ''))
    const answer = await this.overrides[call]?.(body) || this.serve(`${request.method} ${url.pathname}`, body, bearer, url.searchParams)
    if (answer) return answer
    this.refusals.push(call)
    return { token: [400, { error: 'invalid_grant' }], join: [403, { error: 'ForbiddenOperationException' }] }[call] ?? [401, {}]
  }

  /** Gives nothing for a request that is not as it should be. */
  serve (route, body, bearer, query) {
    const xbox = (kind, user) => user && [200, { Token: this.issue(kind, user), DisplayClaims: { xui: [{ uhs: '42' }] } }]
    switch (route) {
      case 'POST /devicecode':
        return body.client_id === CLIENT_ID && body.scope === 'XboxLive.signin offline_access' &&
          [200, { device_code: this.issue('device', this.user), user_code: 'ABCD1234', verification_uri: `${this.address}/link`, expires_in: 900, interval: 1 }]
      case 'POST /token': {
        const [kind, token] = body.grant_type === 'refresh_token' ? ['refresh', body.refresh_token] : ['device', body.device_code]
        const user = body.client_id === CLIENT_ID && this.owner(kind, token)
        // Each can be used once.
        this.tokens.delete(token)
        return user && [200, { token_type: 'Bearer', expires_in: 3600, access_token: this.issue('microsoft', user), refresh_token: this.issue('refresh', user) }]
      }
      case 'POST /user/authenticate':
        return body.RelyingParty === 'http://auth.xboxlive.com' && xbox('xbox', this.owner('microsoft', body.Properties.RpsTicket.split('d=')[1]))
      case 'POST /xsts/authorize':
        return body.RelyingParty === 'rp://api.minecraftservices.com/' && xbox('xsts', this.owner('xbox', body.Properties.UserTokens[0]))
      case 'POST /authentication/login_with_xbox': {
        const user = this.owner('xsts', body.identityToken.split('XBL3.0 x=42;')[1])
        return user && [200, { access_token: this.issue('minecraft', user, this.tokenLife), expires_in: this.tokenLife }]
      }
      case 'GET /minecraft/profile':
        return bearer && [200, { id: PROFILES[bearer], name: bearer }]
      case 'POST /player/certificates':
        return bearer && [200, this.certificate(bearer)]
      case 'POST /session/minecraft/join': {
        const user = this.owner('minecraft', body.accessToken)
        this.joins.set(body.serverId, user)
        return PROFILES[user] === body.selectedProfile && [204]
      }
      case 'GET /session/minecraft/hasJoined': {
        const user = this.joins.get(query.get('serverId'))
        return user === query.get('username') && [200, { id: PROFILES[user], name: user, properties: [] }]
      }
    }
  }

  certificate (user) {
    const pair = playerKeys[this.count('certificates') % 2]
    const publicKey = pair.publicKey.export({ type: 'spki', format: 'der' })
    const after = share => Date.now() + this.keyLife * 1000 * share
    const expires = after(1)
    const inNanoseconds = time => new Date(time).toISOString().replace('Z', '999999Z')
    return {
      keyPair: { privateKey: pem('PRIVATE', pair.privateKey.export({ type: 'pkcs8', format: 'der' })), publicKey: pem('PUBLIC', publicKey) },
      publicKeySignatureV2: crypto.sign('RSA-SHA1', Buffer.concat([uuidBytes(PROFILES[user]), i64(expires), publicKey]), mojang.privateKey).toString('base64'),
      expiresAt: inNanoseconds(expires),
      refreshedAfter: inNanoseconds(after(0.5))
    }
  }
}

function assertDiscreet (result) {
  assert.ok(!JSON.stringify(result).includes(SECRET), `a token was shown: ${JSON.stringify(result)}`)
  return result
}

/** An online server that lets each player in. `players` gets their connections. */
async function gameServer (t, version, options = {}) {
  const server = protocol.createServer({ host: '127.0.0.1', port: 0, 'online-mode': true, version, ...options })
  const players = []
  const enter = client => {
    client.write('login', { gameMode: 0, dimension: 0, difficulty: 0, maxPlayers: 1, levelType: 'flat', ...minecraftData(version).loginPacket, entityId: 1 })
    client.write('position', { teleportId: 1, x: 0, y: 64, z: 0, dx: 0, dy: 0, dz: 0, yaw: 0, pitch: 0, flags: 0 })
  }
  t.after(() => server.close())
  server.on('playerJoin', client => {
    players.push(client)
    enter(client)
  })
  await once(server, 'listening')
  return { server, players, enter, flags: ['--protocol', `minecraft@${version}`, '--target', `127.0.0.1:${server.socketServer.address().port}`] }
}

module.exports = { DAY, PROFILES, SECRET, Services, assertDiscreet, gameServer, i64, until, uuidBytes }
