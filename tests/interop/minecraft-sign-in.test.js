// `sockbot login minecraft`, and the renewal of its tokens, against mocks. Nothing here leaves loopback.
const assert = require('node:assert/strict')
const fs = require('node:fs')
const path = require('node:path')
const { test } = require('node:test')
const { setTimeout: sleep } = require('node:timers/promises')
const { DAY, SECRET, Services, assertDiscreet, gameServer, until } = require('./minecraft-services')
const { run, scratch, script, sockbot } = require('./support')

const timeout = 200_000
const PAGE = '<html><h1>403 Forbidden</h1></html>'
const JOIN = 'return function(bot) bot:join() bot:quit() end'

const fileOf = (services, name) => path.join(services.folder, `account-${name}.json`)

/** Ann is signed in. With `isExpired`, her access token needs renewing. */
async function signedIn (t, { isExpired = false } = {}) {
  const services = await Services.start(t)
  // This version has no chat keys, so that only tokens are asked for.
  const game = await gameServer(t, '1.16.5')
  services.tokenLife = isExpired ? 0 : DAY
  const login = await services.login(t)
  assert.equal(login.code, 0, login.stderr)
  services.tokenLife = DAY
  services.calls = []
  const words = [script(t, JOIN), ...game.flags, ...services.flags, '-vvv']
  const join = async (name = 'Ann', ...flags) => assertDiscreet(await run(t, ...words, '--username', name, ...flags))
  return { services, game, words, join }
}

function assertJoined (result) {
  assert.equal(result.code, 0, result.stdout + result.stderr)
}

function assertFailed (result, cause, message) {
  assert.deepEqual(result.disconnects, { [cause]: 1 }, result.stderr)
  assert.match(result.stdout + result.stderr, message)
}

test('the device flow waits for the user, slows down when told to, and saves a private file', { timeout }, async t => {
  const services = await Services.start(t)
  const answers = [[400, { error: 'authorization_pending' }], [503, PAGE], [400, { error: 'slow_down' }]]
  const times = []
  services.overrides.token = () => {
    times.push(performance.now())
    return answers.shift()
  }
  const result = await services.login(t)
  assert.equal(result.code, 0, result.stderr)
  assert.match(result.stderr, new RegExp(`Open ${services.address}/link and enter the code ABCD1234`))
  assert.match(result.stdout, /Signed in as Ann/)
  assert.ok(times[3] - times[2] > 5000, `${times}`)
  const modes = [services.folder, fileOf(services, 'ann')].map(it => fs.statSync(it).mode & 0o777)
  assert.deepEqual(modes, [0o700, 0o600])
})

test('each refusal of a sign-in is put into words, and nothing is saved', { timeout }, async t => {
  const services = await Services.start(t)
  const oauth = error => [400, { error, error_description: `AADSTS70002: ${SECRET}` }]
  const xbox = code => [401, { XErr: 2148916000 + code, Message: SECRET }]
  for (const [call, answer, message] of [
    ['devicecode', oauth('unauthorized_client'), /does not accept the client id.*AADSTS70002/],
    ['devicecode', [200, { device_code: SECRET }], /cannot read/],
    ['token', oauth('authorization_declined'), /declined/],
    ['token', oauth('expired_token'), /code expired/],
    ['token', oauth('bad_verification_code'), /does not know the code/],
    ['token', oauth(SECRET), /cannot sign the account in/],
    ['authenticate', [500, SECRET], /unavailable for now \(HTTP 500\)/],
    ['authorize', xbox(227), /banned/],
    ['authorize', xbox(229), /guardian/],
    ['authorize', xbox(233), /no Xbox profile/],
    ['authorize', xbox(234), /terms/],
    ['authorize', xbox(235), /region/],
    ['authorize', xbox(236), /proof of age/],
    ['authorize', xbox(237), /playtime/],
    ['authorize', xbox(238), /family/],
    ['authorize', xbox(999), /Xbox refuses the account.*2148916999/],
    ['login_with_xbox', [403, { errorMessage: SECRET }], /has not approved the client id/],
    ['login_with_xbox', [403, PAGE], /gateway/],
    ['login_with_xbox', [429, {}], /too many requests/],
    ['login_with_xbox', [307, '', { location: `${services.address}/elsewhere` }], /HTTP 307/],
    ['profile', [404, { error: 'NOT_FOUND' }], /no Minecraft profile/]
  ]) {
    services.overrides = { [call]: () => answer }
    const result = await services.login(t)
    assert.equal(result.code, 1, result.stderr)
    assert.match(result.stderr, message)
  }
  assert.deepEqual([fs.readdirSync(services.folder), services.count('elsewhere')], [[], 0])
})

test('each bot plays as the account of its name, with the token that was saved', { timeout }, async t => {
  const { services, game, words, join } = await signedIn(t)
  await services.login(t, 'Bob')
  services.calls = []
  const [accounts, recording] = ['accounts.csv', 'run.rec'].map(name => path.join(scratch(t), name))
  fs.writeFileSync(accounts, 'username\nann\nBOB\n')
  assertJoined(assertDiscreet(await run(t, ...words, '--bots', 2, '--accounts', accounts, '--record', recording)))
  assert.deepEqual(game.players.map(it => it.username).sort(), ['Ann', 'Bob'])
  assert.deepEqual([...new Set(services.calls)], ['join', 'hasJoined'])
  assert.doesNotMatch(fs.readFileSync(recording, 'latin1'), new RegExp(`${SECRET}|${Buffer.from(SECRET).toString('hex')}`))
  assertFailed(await join('Cat'), 'online_mode', /name is not signed in.*signed in: ann, bob/)
})

test('of several runs, only one renews a token', { timeout }, async t => {
  const { services, game, join } = await signedIn(t, { isExpired: true })
  let connections = 0
  game.server.on('connection', client => client.once('login_start', () => connections++))
  services.overrides.token = () => until(() => connections === 3)
  const results = await Promise.all([join(), join(), join()])
  results.forEach(assertJoined)
  assert.deepEqual([services.count('token'), services.count('login_with_xbox'), services.refusals], [1, 1, []])
})

test('a revoked token is renewed, and tried once more', { timeout }, async t => {
  const { services, join } = await signedIn(t)
  services.revokeAccessTokens()
  assertJoined(await join())
  assert.deepEqual([services.count('join'), services.count('token')], [2, 1])
  services.overrides.join = () => [403, { error: 'InvalidCredentialsException' }]
  assertFailed(await join('Ann', '--reconnect'), 'wrong_password', /refused the token/)
  assert.deepEqual([services.count('join'), services.count('token')], [4, 2])
})

test('a new refresh token is kept though the next step fails', { timeout }, async t => {
  const { services, join } = await signedIn(t, { isExpired: true })
  services.overrides.authenticate = () => [503, PAGE]
  assertFailed(await join(), 'sign_in', /unavailable for now/)
  services.overrides = {}
  assertJoined(await join())
  assert.deepEqual([services.count('token'), services.refusals], [2, []])
})

test('a new refresh token is kept though the run is interrupted while it is on its way', { timeout }, async t => {
  const { services, words, join } = await signedIn(t, { isExpired: true })
  const running = sockbot(t, 'run', ...words, '--username', 'Ann')
  services.overrides.token = async () => {
    running.child.kill('SIGINT')
    await running.match(/(interrupted)/i)
    // A run that did not wait would be gone by then. One that does passes however long this takes.
    await Promise.race([running.finished, sleep(1000)])
  }
  assert.equal((await running.finished).code, 130)
  services.overrides = {}
  assertJoined(await join())
  assert.deepEqual(services.refusals, [])
})

test('a refresh token is not spent unless its successor can be saved', { timeout }, async t => {
  const { services, words, join } = await signedIn(t, { isExpired: true })
  const obstacle = fileOf(services, 'ann').replace(/json$/, 'draft')
  fs.mkdirSync(obstacle)
  assertFailed(await join(), 'sign_in', /cannot write/)
  assert.deepEqual(services.calls, [])
  fs.rmdirSync(obstacle)

  // If the disk fails only in between, the run keeps the token until it can write it.
  services.overrides.token = () => {
    fs.mkdirSync(obstacle)
    services.overrides = {}
  }
  const running = sockbot(t, 'run', ...words, '--username', 'Ann', '--reconnect')
  await running.match(/(cannot write)/)
  fs.rmdirSync(obstacle)
  assertJoined(await running.finished)
  assert.deepEqual(services.refusals, [])
})

test('a busy service is left alone for as long as it asks, also by the next run', { timeout }, async t => {
  const { services, join } = await signedIn(t, { isExpired: true })
  services.overrides.login_with_xbox = () => [429, {}, { 'retry-after': '3000' }]
  assertFailed(await join(), 'sign_in', /too many requests/)
  services.calls = []
  assertFailed(await join(), 'sign_in', /too many requests.*the next try is in \d+ s/)
  assert.deepEqual(services.calls, [])
})

test('with --reconnect, outages pass and an ended sign-in does not', { timeout }, async t => {
  const { services, join } = await signedIn(t, { isExpired: true })
  const once = (...answers) => () => answers.shift()
  services.overrides = { login_with_xbox: once([429, {}, { 'retry-after': '0' }]), join: once([403, PAGE], [429, {}]) }
  const result = await join('Ann', '--reconnect')
  assertJoined(result)
  assert.deepEqual([services.count('login_with_xbox'), services.count('join')], [2, 3])

  services.tokens.clear()
  assertFailed(await join('Ann', '--reconnect'), 'signed_out', /run `sockbot login minecraft`/)
  await services.login(t)
  assertJoined(await join())
})

test('tokens go to no other service than gave them, and a damaged file is not quoted', { timeout }, async t => {
  const { services, join } = await signedIn(t, { isExpired: true })
  assertFailed(await join('Ann', '--game', `microsoft_server=${services.address}/other`), 'signed_out', /other addresses/)
  const file = fileOf(services, 'ann')
  fs.writeFileSync(file, JSON.stringify({ ...JSON.parse(fs.readFileSync(file)), issuers: SECRET }))
  assertFailed(await join(), 'signed_out', /account-ann.json is damaged/)
  assert.deepEqual(services.calls, [])
})
