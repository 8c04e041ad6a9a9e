// The referee is itself put to the test: each check must catch a liar, and none may object to mineflayer.
const assert = require('node:assert/strict')
const { on, once } = require('node:events')
const { describe, test } = require('node:test')
const { setTimeout: sleep } = require('node:timers/promises')
const minecraftData = require('minecraft-data')
const protocol = require('minecraft-protocol')
const mineflayer = require('mineflayer')
const { Vec3 } = require('vec3')
const { Game, GOALS } = require('./referee/game')
const { FLOOR } = require('./referee/land')
const { start } = require('./support')

const VERSIONS = ['1.8.9', '1.12.2', '1.16.5', '1.21.4', '26.1']
const timeout = 200_000

/** A client that is placed at `at`, and then sends only what it is told to. */
async function liar (t, version, port, username, { at = [0.5, FLOOR, 0.5], confirms = true } = {}) {
  const client = protocol.createClient({ host: '127.0.0.1', port, username, auth: 'offline', version, validateChannelProtocol: false })
  t.after(() => client.end())
  const from = first => minecraftData(version).version['>='](first)
  const move = ([x, y, z], { onGround = true, yaw = 0, pitch = 0 } = {}) =>
    client.write('position_look', { x, y, z, yaw, pitch, onGround, flags: { onGround } })
  await once(client, 'update_health')
  if (from('1.19')) client.chat(`/tp ${at.join(' ')}`)
  else client.write('chat', { message: `/tp ${at.join(' ')}` })
  const [{ teleportId }] = await once(client, 'position')
  if (confirms) {
    if (from('1.9')) client.write('teleport_confirm', { teleportId })
    move(at)
  }
  const dig = (status, [x, y, z]) => client.write('block_dig', { status, location: { x, y, z }, face: 1, sequence: 1 })
  function use ([x, y, z], hit) {
    const [cursorX, cursorY, cursorZ] = hit.map(part => from('1.11') ? part : 16 * part)
    const hand = from('26.1') ? 'main_hand' : 0
    client.write('block_place', { location: { x, y, z }, direction: 1, hand, heldItem: { blockId: -1 }, cursorX, cursorY, cursorZ, sequence: 1 })
  }
  function hit (entityId) {
    if (from('26.1')) client.write('attack', { entityId })
    else client.write('use_entity', { target: entityId, mouse: 1 })
  }
  /** Makes the same move once a tick, for as long as the connection lasts. */
  async function repeat (...how) {
    while (!client.ended) {
      move(...how)
      await sleep(50)
    }
  }
  return { client, move, repeat, dig, use, hit }
}

const BY_HUT = [19.5, FLOOR, 4.5]
const UNDERFOOT = [0, FLOOR - 1, 0]
const LIES = [
  { check: 'moved too quickly', tell: it => it.move([-14.5, FLOOR, 14.5]) },
  { check: 'moved wrongly', at: BY_HUT, tell: it => it.move([21.5, FLOOR, 5.5]) },
  { check: 'moved wrongly', at: [-10.5, FLOOR, -20.5], tell: it => it.move([-10.5, FLOOR, -22.5]) },
  { check: 'moved into a block', at: BY_HUT, tell: it => it.move([19.8, FLOOR, 4.5]) },
  { check: 'moved into a block', tell: it => it.move([0.5, FLOOR - 0.5, 0.5]) },
  { check: 'floating too long', tell: it => it.repeat([0.5, FLOOR + 2, 0.5], { onGround: false }) },
  { check: 'false on_ground', tell: it => it.move([0.5, FLOOR + 0.4, 0.5]) },
  { check: 'false on_ground', tell: it => it.repeat([0.5, FLOOR, 0.5], { onGround: false }) },
  { check: 'too many moves', tell: it => Array.from({ length: 1000 }, () => it.move([0.5, FLOOR, 0.5])) },
  { check: 'invalid move', tell: it => it.move([NaN, FLOOR, 0.5]) },
  { check: 'unconfirmed teleport', confirms: false, tell: () => {} },
  { check: 'block out of reach', tell: it => it.dig(0, [0, FLOOR - 1, 6]) },
  { check: 'block out of reach', tell: it => it.use([0, FLOOR - 1, 6], [0.5, 1, 0.5]) },
  { check: 'entity out of reach', at: [8.5, FLOOR, 4.5], tell: it => it.hit(1) },
  { check: 'through a wall', at: [23.5, FLOOR, 3.5], tell: it => it.hit(2) },
  { check: 'not facing', at: [8.5, FLOOR, 10.5], tell: it => it.hit(1) },
  { check: 'not facing', tell: it => it.use(UNDERFOOT, [0.5, 1, 0.5]) },
  { check: 'false hit point', tell: it => it.use(UNDERFOOT, [0, 0, 0]) },
  { check: 'false hit point', tell: it => it.use(UNDERFOOT, [0.5, 3, 0.5]) },
  { check: 'dug too fast', at: [20.5, FLOOR, 3.5], tell: it => it.dig(2, [20, FLOOR + 1, 4]) },
  { check: 'dug too fast', at: [20.5, FLOOR, 3.5], tell: it => [0, 2].forEach(status => it.dig(status, [20, FLOOR + 1, 4])) },
  { check: 'malformed packet', tell: it => it.client.writeRaw(Buffer.concat([it.client.serializer.createPacketBuffer({ name: 'held_item_slot', params: { slotId: 0 } }), Buffer.of(0)])) }
]

describe('the referee catches each lie', { concurrency: true }, () => {
  for (const version of VERSIONS) {
    test(version, { timeout }, async t => {
      const game = await Game.start({ version, view: 0 })
      t.after(() => game.close())
      const objections = on(game, 'objection')
      for (const [index, lie] of LIES.entries()) lie.tell(await liar(t, version, game.port, `liar${index}`, lie))

      const firstAgainst = new Map()
      for await (const [{ player, check }] of objections) {
        if (!firstAgainst.has(player)) firstAgainst.set(player, check)
        if (firstAgainst.size === LIES.length) break
      }
      assert.deepEqual(LIES.map((_, index) => firstAgainst.get(`liar${index}`)), LIES.map(({ check }) => check))
    })
  }
})

test('the referee prints an objection and exits with 1', { timeout }, async t => {
  const referee = start(t, 'node', ['tests/interop/referee.js', '1.12.2', '--view', 0])
  const client = await liar(t, '1.12.2', Number(await referee.match(/:(\d+)\n/)), 'liar')
  client.move([0.5, FLOOR + 1, 0.5])
  await referee.match(/(liar: false on_ground)/)
  client.client.on('error', () => {})
  referee.child.kill()
  assert.equal((await referee.finished).code, 1)
})

/** Takes mineflayer over each obstacle of the yard, and has it dig, build and fight. */
async function play (bot) {
  async function until (isDone) {
    while (!isDone(bot.entity.position)) await once(bot, 'physicsTick')
  }
  async function goTo (x, y, z) {
    bot.chat(`/tp ${x} ${y} ${z}`)
    await once(bot, 'forcedMove')
    await until(() => bot.entity.onGround)
  }
  async function run (dx, dz, controls, isDone) {
    await bot.lookAt(bot.entity.position.offset(dx, 1.62, dz), true)
    for (const control of ['forward', ...controls]) bot.setControlState(control, true)
    await until(isDone)
    bot.clearControlStates()
  }
  async function face (point) {
    await bot.lookAt(point, true)
    await once(bot, 'physicsTick')
    await once(bot, 'physicsTick')
  }
  async function open (x, y, z) {
    const { stateId } = bot.blockAt(new Vec3(x, y, z))
    await face(new Vec3(x + 0.5, y + 0.5, z + 0.5))
    await bot.activateBlock(bot.blockAt(new Vec3(x, y, z)))
    await until(() => bot.blockAt(new Vec3(x, y, z)).stateId !== stateId)
  }
  const { hut, pen, tower, stairs, rink, island, gaps } = GOALS

  await goTo(stairs.x - 5, FLOOR, stairs.z)
  await run(1, 0, [], ({ y }) => y === stairs.y)
  await run(1, 0, ['sprint'], ({ y }) => y === FLOOR)
  await goTo(tower.x, FLOOR, tower.z - 3)
  await run(0, 1, [], ({ z }) => z > tower.z)
  await run(0, 1, [], ({ y }) => y === FLOOR)
  await goTo(rink.x + 6, FLOOR, rink.z)
  await run(-1, 0.3, ['sprint', 'jump'], ({ x }) => x < rink.x - 20)
  await goTo(island.x + 7, FLOOR, island.z)
  await run(-1, 0, [], ({ y }) => y < FLOOR - 1.2)
  await run(-1, 0, ['jump'], ({ x }) => x < island.x)
  await goTo(gaps.x - 9, gaps.y, gaps.z)
  await run(1, 0, ['sneak'], ({ x }) => x > gaps.x - 7.4)

  // Before 1.13 mineflayer has the wrong shapes for open doors and gates, so it only opens them.
  const knowsShapes = bot.registry.version['>=']('1.13')
  await goTo(hut.x - 4, FLOOR, hut.z)
  await open(20, FLOOR, 6)
  if (knowsShapes) await run(1, 0, [], ({ x }) => x > hut.x)
  await goTo(pen.x, FLOOR, pen.z + 5)
  await open(-9, FLOOR, -22)
  if (knowsShapes) await run(0, -1, [], ({ z }) => z < pen.z)

  await goTo(8.5, FLOOR, 6)
  await face(new Vec3(8.5, FLOOR + 1, 8.5))
  bot.attack(bot.entities[1])
  for (const tool of [null, 'iron_shovel']) {
    if (tool) await bot.equip(bot.inventory.items().find(({ name }) => name === tool), 'hand')
    const ground = new Vec3(tool ? 7 : 9, FLOOR - 1, 5)
    await face(ground.offset(0.5, 0.5, 0.5))
    await bot.dig(bot.blockAt(ground), true)
  }
  await bot.equip(bot.inventory.items().find(({ name }) => name === 'cobblestone'), 'hand')
  await face(new Vec3(8.5, FLOOR, 4.5))
  await bot.placeBlock(bot.blockAt(new Vec3(8, FLOOR - 1, 4)), new Vec3(0, 1, 0))
}

describe('the referee has no objection to mineflayer', { concurrency: true }, () => {
  for (const version of VERSIONS) {
    test(version, { timeout }, async t => {
      const game = await Game.start({ version, view: 1 })
      t.after(() => game.close())
      const bot = mineflayer.createBot({ host: '127.0.0.1', port: game.port, username: 'Honest', auth: 'offline', version })
      t.after(() => bot.end())
      await once(bot, 'spawn')
      await Promise.race([play(bot), once(game, 'objection')])
      assert.deepEqual(game.objections, [])
      const { dug, placed, doorsUsed, blows, excused } = game.counts
      assert.deepEqual({ dug, placed, doorsUsed, blows, excused }, { dug: 2, placed: 1, doorsUsed: 2, blows: 1, excused: 0 })
      t.diagnostic(`${game.counts.moves} moves over ${Math.round(game.counts.blocksTravelled)} blocks`)
    })
  }
})
