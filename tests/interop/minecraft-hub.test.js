// What a hub shows, sent by minecraft-protocol's server, with mineflayer's reading as the second opinion.
const assert = require('node:assert/strict')
const { once } = require('node:events')
const fs = require('node:fs')
const path = require('node:path')
const { describe, test } = require('node:test')
const minecraftData = require('minecraft-data')
const protocol = require('minecraft-protocol')
const mineflayer = require('mineflayer')
const nbt = require('prismarine-nbt')
const { run, scratch, script } = require('./support')

const VERSIONS = ['1.8.9', '1.12.2', '1.13.2', '1.16.5', '1.17.1', '1.19', '1.19.2', '1.19.4', '1.20.2', '1.20.4', '1.21.1', '1.21.4', '1.21.8', '26.1']
const ANN = '00000000-0000-4000-8000-000000000001'
const LAST_LINE = 'That is all'

const SCRIPT = `return function(bot)
  local function show(...) print("> " .. table.concat({ ... }, "|")) end
  for _, name in ipairs{ "title", "action_bar", "chat" } do
    bot:on_event(name, function(event) show(event.kind, event.sender or "", event.text) end)
  end
  bot:join()
  bot:expect_event("chat", { where = function(event) return event.text == "${LAST_LINE}" end })
  for _, player in ipairs(bot:players()) do show("player", player.name, player.display_name, player.ping) end
  show("sidebar", bot:scoreboard().title)
  for _, line in ipairs(bot:scoreboard().lines) do show("line", line.text, line.score) end
  for _, bar in ipairs(bot:boss_bars()) do show("bar", bar.title, bar.progress, bar.color) end
  bot:quit()
end`

/** A component as NBT. */
function tagged (value) {
  if (typeof value === 'string') return nbt.string(value)
  if (Array.isArray(value)) return nbt.list(nbt.comp(value.map(item => tagged(item).value)))
  return { type: 'compound', value: Object.fromEntries(Object.entries(value).map(([key, member]) => [key, tagged(member)])) }
}

function place (client, data) {
  const flags = data.version['>=']('1.21.2') ? {} : 0
  client.write('login', { ...data.loginPacket, entityId: 1, levelType: 'flat', gameMode: 0, difficulty: 0, maxPlayers: 9, ...(data.loginPacket ? {} : { dimension: 0, hashedSeed: [0, 0], viewDistance: 2 }) })
  client.write('position', { x: 0, y: 64, z: 0, dx: 0, dy: 0, dz: 0, yaw: 0, pitch: 0, flags, teleportId: 1 })
}

function showHub (client, data) {
  const from = version => data.version['>='](version)
  const component = value => from('1.20.3') ? tagged(value) : JSON.stringify(value)
  const text = value => component({ text: value })
  const boardText = value => from('1.13') ? text(value) : value
  const tell = (value, position = 1) => from('1.19')
    ? client.write('system_chat', { content: component(value), type: position, isActionBar: position === 2 })
    : client.write('chat', { message: component(value), position, sender: ANN })

  const profile = { name: 'Ann', properties: [] }
  client.write('player_info', {
    action: from('1.19.3') ? { add_player: true, update_game_mode: true, update_listed: true, update_latency: true, update_display_name: true } : 'add_player',
    data: [{ uuid: ANN, ...profile, player: profile, gamemode: 0, listed: 1, ping: 35, latency: 35, displayName: text('Queen Ann') }]
  })

  client.write('scoreboard_objective', { name: 'hub', action: 0, displayText: boardText('Lobby'), type: from('1.13') ? 0 : 'integer' })
  client.write('scoreboard_display_objective', { name: 'hub', position: 1 })
  const rule = from('1.21.5') && !from('1.21.6') ? 0 : 'always'
  client.write(from('1.9') ? 'teams' : 'scoreboard_team', {
    ...{ team: 'coins', mode: from('1.21.6') ? 'add' : 0, name: boardText('coins'), prefix: boardText('Gold '), suffix: boardText(': 120') },
    ...{ friendlyFire: 0, flags: {}, nameTagVisibility: rule, collisionRule: rule, color: 15, formatting: 15, players: ['coins'] }
  })
  client.write('scoreboard_score', { itemName: 'Online', action: 0, scoreName: 'hub', value: 2 })
  client.write('scoreboard_score', { itemName: 'coins', action: 0, scoreName: 'hub', value: 7 })

  if (from('1.9')) {
    client.write('boss_bar', { entityUUID: ANN, action: 0, title: text('Event'), health: 1, color: 1, dividers: 0, flags: 0 })
    client.write('boss_bar', { entityUUID: ANN, action: 2, health: 0.5 })
  }
  client.write(from('1.17') ? 'set_title_text' : 'title', { action: 0, text: component('Welcome') })
  tell({ text: '20 mana' }, 2)
  tell({ translate: 'death.attack.arrow', with: [{ text: 'Ann' }, { text: 'Bob' }] })

  if (from('1.19.3')) {
    // The number is the one in the registry that this server has sent.
    const registries = data.loginPacket.dimensionCodec
    const number = registries.type
      ? nbt.simplify(registries)['minecraft:chat_type'].value.find(entry => entry.name.endsWith(':msg_command_incoming')).id
      : registries['minecraft:chat_type'].entries.findIndex(entry => entry.key.endsWith(':msg_command_incoming'))
    client.write('profileless_chat', { message: text('psst'), type: from('1.21') ? { chatType: number } : number, name: text('Ann') })
  } else {
    tell({ translate: 'commands.message.display.incoming', with: [{ text: 'Ann' }, { text: 'psst' }] })
  }
  tell({ text: LAST_LINE })
}

async function serve (t, version, onJoin) {
  const server = protocol.createServer({ host: '127.0.0.1', port: 0, 'online-mode': false, version })
  t.after(() => server.close())
  server.on('playerJoin', client => onJoin(client.on('error', () => {})))
  await once(server, 'listening')
  return server.socketServer.address().port
}

/** What mineflayer makes of the hub, in the form in which the script prints it. */
async function secondOpinion (t, version, port) {
  const bot = mineflayer.createBot({ host: '127.0.0.1', port, username: 'Watcher', auth: 'offline', version, physicsEnabled: false })
  t.after(() => bot.end())
  const lines = []
  bot.on('title', (text, kind) => lines.push(`${kind}||${text}`))
  await new Promise((resolve, reject) => {
    bot.on('error', reject)
    bot.on('messagestr', (text, position) => {
      if (position === 'game_info') lines.push(`action_bar||${text}`)
      if (text.includes('shot')) lines.push(`system||${text}`)
      if (text === LAST_LINE) resolve()
    })
  })
  const { username, displayName, ping } = bot.players.Ann
  lines.push(`player|${username}|${displayName}|${ping}`)
  for (const item of bot.scoreboard.sidebar.items) lines.push(`line|${item.displayName}|${item.value}`)
  for (const bar of bot.bossBars) lines.push(`bar|${bar.title}|${bar.health}|${bar.color}`)
  return lines
}

const shown = result => result.stdout.split('\n').filter(line => line.includes('> ')).map(line => line.slice(line.indexOf('> ') + 2))

describe('a hub reads as it does to mineflayer', { concurrency: 2 }, () => {
  for (const version of VERSIONS) {
    test(version, { timeout: 200_000 }, async t => {
      const data = minecraftData(version)
      const port = await serve(t, version, client => {
        place(client, data)
        showHub(client, data)
      })
      const language = path.join(scratch(t), 'en_us.json')
      fs.writeFileSync(language, JSON.stringify(data.language))
      const target = ['--protocol', `minecraft@${version}`, '--target', `127.0.0.1:${port}`]
      const result = await run(t, script(t, SCRIPT), ...target, '--game', `language_file=${language}`)
      assert.equal(result.code, 0, result.stdout + result.stderr)
      const ours = shown(result)
      assert.deepEqual(ours, [
        'title||Welcome',
        'action_bar||20 mana',
        'system||Ann was shot by Bob',
        'whisper|Ann|psst',
        `system||${LAST_LINE}`,
        'player|Ann|Queen Ann|35',
        'sidebar|Lobby',
        'line|Gold coins: 120|7',
        'line|Online|2',
        ...(data.version['>=']('1.9') ? ['bar|Event|0.5|blue'] : [])
      ])
      const theirs = await secondOpinion(t, version, port)
      // mineflayer reads no scores from 1.20.3, and takes 1.19's action bar for chat.
      const compared = ['title', 'system||Ann', 'player', 'bar']
      if (!data.version['>=']('1.20.3')) compared.push('line')
      if (version !== '1.19') compared.push('action_bar')
      const isCompared = line => compared.some(start => line.startsWith(start))
      assert.deepEqual(theirs.filter(isCompared), ours.filter(isCompared))
    })
  }
})

// minecraft-data lacks the length before a custom click's payload, so this dialog answers with a command, as AuthMe's do in play.
for (const version of ['1.21.8', '26.1']) {
  test(`login.lua answers a dialog, ${version}`, { timeout: 200_000 }, async t => {
    const commands = []
    const port = await serve(t, version, client => {
      place(client, minecraftData(version))
      const action = { type: 'minecraft:dynamic/run_command', template: 'register $(password) $(confirm)' }
      const inputs = ['password', 'confirm'].map(key => ({ type: 'minecraft:text', key, label: key }))
      const dialog = { type: 'minecraft:multi_action', title: 'Register', inputs, actions: [{ label: 'Register', action }] }
      client.write('show_dialog', { dialog: { data: tagged(dialog) } })
      client.on('chat_command', ({ command }) => {
        commands.push(command)
        client.write('system_chat', { content: tagged('Successfully registered!'), isActionBar: false })
      })
    })
    const accounts = path.join(scratch(t), 'accounts.csv')
    fs.writeFileSync(accounts, 'username,password\nAnn,sesame\n')
    const target = ['--protocol', `minecraft@${version}`, '--target', `127.0.0.1:${port}`]
    const result = await run(t, 'scripts/login.lua', ...target, '--accounts', accounts, '--set', 'patience=100', '--once')
    assert.equal(result.code, 0, result.stdout + result.stderr)
    assert.deepEqual(commands, ['register sesame sesame'])
    assert.match(result.stdout + result.stderr, /logins_confirmed/)
  })
}
