// Windows, items and trades against minecraft-protocol's server, which here plays a small survival server.
const assert = require('node:assert/strict')
const { once } = require('node:events')
const { describe, test } = require('node:test')
const minecraftData = require('minecraft-data')
const protocol = require('minecraft-protocol')
const { run, script } = require('./support')

const SCRIPT = `return function(bot)
  local function carried()
    local all = {}
    for _, item in ipairs(bot:inventory()) do all[#all + 1] = item.count .. " " .. item.name end
    return table.concat(all, ", ")
  end
  local function cause(...) return select(2, pcall(...)).cause end
  bot:join()
  bot:sleep(0.5)
  local loot = bot:nearest{ kind = "item" }
  bot:pick_up(loot)
  print(loot.name, carried())
  bot:use_item("apple")
  print(carried(), cause(bot.attack, bot, loot))
  bot:whisper("Ann", "psst")
  bot:command("menu")
  local window = bot:window{ timeout = 5 }
  print(window.title, window.items[1].id, window.items[1].name, window.items[1].raw.type, window.items[1].raw.lore[1])
  bot:click("Lobby", { right = true })
  print(#bot:window().items, cause(bot.click, bot, 99))
  bot:close_window()
  local villager = bot:nearest{ kind = "npc" }
  if bot.protocol.number >= 477 then
    local offer = bot:talk(villager).items[1]
    bot:buy(villager, "bread", 4)
    print(offer.name, offer.price, offer.raw.currency, carried(), cause(bot.buy, bot, villager, "bread"), cause(bot.buy, bot, villager, "cake"))
  else
    print(cause(bot.buy, bot, villager, "bread"))
  end
  bot:attack(villager)
  bot:expect_event("death")
  print(cause(bot.step, bot, "n"))
  bot:respawn()
  print(bot:self().health, bot:self().dead)
end`

function play (client, data, seen) {
  const from = version => data.version['>='](version)
  const has = name => Object.values(data.protocol.play.toClient.types.packet[1][0].type[1].mappings).includes(name)
  const text = value => from('1.20.3') ? { type: 'string', value } : JSON.stringify({ text: value })
  const stack = item => {
    if (!item) return { present: false, blockId: -1, itemId: -1, itemCount: 0 }
    const [name, itemCount, title] = item
    const { id } = data.itemsByName[name]
    const string = value => from('1.13') ? JSON.stringify({ text: value }) : `§6${value}`
    const display = { Name: { type: 'string', value: string(title) }, Lore: { type: 'list', value: { type: 'string', value: [string('Go')] } } }
    const nbtData = title && { type: 'compound', name: '', value: { display: { type: 'compound', value: display } } }
    const components = title ? [{ type: 'custom_name', data: text(title) }, { type: 'lore', data: [text('Go')] }] : []
    return { present: true, blockId: id, itemId: id, itemCount, itemDamage: 0, nbtData, components, addedComponentCount: components.length, removedComponentCount: 0, removeComponents: [] }
  }
  const own = Object.assign(Array(45).fill(null), { 9: ['apple', 2], 10: ['emerald', 7] })
  let [open, cursor, held] = [null, null, 0]
  const show = () => {
    client.write('window_items', { windowId: open ? 3 : 0, stateId: 1, items: (open ? [...open, ...own.slice(9)] : own).map(stack), carriedItem: stack(cursor) })
    if (!from('1.17.1')) client.write('set_slot', { windowId: -1, slot: -1, item: stack(cursor) })
  }
  const openWindow = (title, slots, menu = 0) => {
    client.write('open_window', { windowId: 3, inventoryType: from('1.14') ? menu : 'minecraft:chest', windowTitle: text(title), slotCount: slots.length })
    open = slots
    show()
  }
  const spawn = (packet, entityId, type, x) => {
    const [uuid, unit] = [`00000000-0000-4000-8000-00000000000${entityId}`, from('1.9') ? 1 : 32]
    const still = { yaw: 0, pitch: 0, headPitch: 0, objectData: 0, velocity: { x: 0, y: 0, z: 0 }, metadata: [] }
    client.write(packet, { entityId, objectUUID: uuid, entityUUID: uuid, type, x: x * unit, y: 64 * unit, z: 0, ...still })
  }
  const place = () => client.write('position', { teleportId: 1, x: 0.5, y: 64, z: 0.5, dx: 0, dy: 0, dz: 0, yaw: 0, pitch: 0, flags: from('1.21.2') ? {} : 0 })
  const setHealth = health => client.write('update_health', { health, food: 10, foodSaturation: 0 })
  const entity = name => data.entitiesArray.find(it => it.name.toLowerCase() === name).id

  client.write('login', { gameMode: 0, dimension: 0, difficulty: 0, maxPlayers: 1, levelType: 'flat', hashedSeed: 0n, viewDistance: 2, ...data.loginPacket, entityId: 1 })
  place()
  setHealth(20)
  show()
  spawn(has('spawn_entity_living') ? 'spawn_entity_living' : 'spawn_entity', 2, entity('villager'), -4)
  spawn('spawn_entity', 3, from('1.14') ? entity('item') : 2, 6)
  client.write('entity_metadata', { entityId: 3, metadata: [{ key: 8, type: from('1.19.4') ? 'item_stack' : from('1.19.3') ? 7 : from('1.13') ? 6 : 5, value: stack(['bone', 1]) }] })

  const eat = () => setTimeout(() => {
    client.write('entity_status', { entityId: 1, entityStatus: 9 })
    client.write('set_slot', { windowId: 0, stateId: 1, slot: 36 + held, item: stack(own[36 + held] = ['apple', own[36 + held][1] - 1]) })
  }, 1600)
  const hear = line => {
    seen.push(line)
    if (line === '/menu') openWindow('§lServers', Object.assign(Array(9).fill(null), { 4: ['compass', 1, 'Lobby'] }))
  }
  const click = ({ windowId, slot, mode, mouseButton, action }) => {
    const index = slot - (open ? open.length - 9 : 0)
    if (open?.length === 9) {
      seen.push(`click ${windowId} ${slot} ${mouseButton} ${mode}`)
      open[slot] = null
    } else if (mode === 2) {
      [own[index], own[36 + mouseButton]] = [own[36 + mouseButton], own[index]]
    } else if (slot === 2) {
      if (open[2]) [own[10][1], cursor, open[2]] = [own[10][1] - 3, open[2], null]
    } else {
      [own[index], cursor] = [[cursor[0], (own[index]?.[1] ?? 0) + cursor[1]], null]
    }
    if (has('transaction')) client.write('transaction', { windowId, action, accepted: false })
    show()
  }
  const trade = () => {
    openWindow('Farmer', [null, null, null], from('1.20.3') ? 19 : 18)
    const inputItem1 = { ...stack(['emerald', 3]), components: [] }
    const numbers = { nbTradeUses: 0, maximumNbTradeUses: 9, xp: 0, specialPrice: 0, priceMultiplier: 0, demand: 0 }
    const inputItem2 = from('1.19') && !from('1.20.5') ? stack() : undefined
    client.write('trade_list', { windowId: 3, trades: [{ inputItem1, inputItem2, outputItem: stack(['bread', 2]), ...numbers }], villagerLevel: 1, experience: 0 })
  }
  const strike = target => {
    seen.push(`attack ${target}`)
    setTimeout(() => setHealth(0), 1200)
  }
  const answers = {
    position: ({ x }) => {
      if (x < 5 || own[44]) return
      client.write('collect', { collectedEntityId: 3, collectorEntityId: 1, pickupItemCount: 1 })
      client.write('entity_destroy', { entityIds: [3] })
      client.write('set_slot', { windowId: 0, stateId: 1, slot: 44, item: stack(own[44] = ['bone', 1]) })
    },
    held_item_slot: ({ slotId }) => { held = slotId },
    use_item: eat,
    block_place: eat,
    chat: ({ message }) => hear(message),
    chat_command: ({ command }) => hear(`/${command}`),
    window_click: click,
    select_trade: () => {
      open[2] = own[10][1] >= 3 ? ['bread', 2] : null
      show()
    },
    close_window: () => { open = null },
    use_entity: ({ target, mouse }) => mouse === 1 ? strike(target) : mouse !== 2 && trade(),
    attack: ({ entityId }) => strike(entityId),
    client_command: ({ actionId, payload }) => {
      if ([1, 'request_stats'].includes(actionId ?? payload)) return client.write('statistics', { entries: [] })
      setHealth(20)
      place()
    }
  }
  client.on('packet', (fields, { name }, buffer, whole) => {
    if (buffer.length !== whole.length) seen.push(`${name} has unread bytes`)
    answers[name]?.(fields)
  })
}

describe('each action', { concurrency: 4 }, () => {
  for (const version of ['1.8.9', '1.12.2', '1.13.2', '1.14.4', '1.16.5', '1.17.1', '1.19.2', '1.20.1', '1.20.4', '1.20.6', '1.21.4', '1.21.8', '26.1']) {
    test(version, { timeout: 200_000 }, async t => {
      const [data, seen] = [minecraftData(version), []]
      const server = protocol.createServer({ host: '127.0.0.1', port: 0, 'online-mode': false, version })
      t.after(() => server.close())
      server.on('playerJoin', client => play(client.on('error', error => seen.push(error)), data, seen))
      await once(server, 'listening')
      const target = `127.0.0.1:${server.socketServer.address().port}`
      const settings = ['--game', 'terrain=false', '--game', 'auto_respawn=false', '--once', '--duration', '100s']
      const result = await run(t, script(t, SCRIPT), '--protocol', `minecraft@${version}`, '--target', target, ...settings)
      assert.equal(result.code, 0, result.stdout + result.stderr + seen)
      assert.deepEqual(seen, ['/tell Ann psst', '/menu', 'click 3 4 1 0', 'attack 2'])
      const expected = [
        'bone\t2 apple, 7 emerald, 1 bone',
        '7 emerald, 1 apple, 1 bone\tgone',
        'Servers\t4\tLobby\tcompass\tGo',
        '0\tdenied',
        data.version['>=']('1.14') ? 'bread\t3\temerald\t4 bread, 1 emerald, 1 apple, 1 bone\tdenied\tno_item' : 'unsupported',
        'dead',
        '20.0\tfalse'
      ]
      expected.forEach((line, index) => assert.ok(result.stdout.split('\n')[index].endsWith(line), `${line} in ${result.stdout}`))
    })
  }
})
