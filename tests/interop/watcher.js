// A bot on flying-squid, with mineflayer as the witness.
const { once } = require('node:events')
const mineflayer = require('mineflayer')
const { sockbot, script, flyingSquid } = require('./support')

/** flying-squid names a player only to those who were there before, so the order of joining matters. */
async function watch (t, version, { isBotFirst, ...settings }, source) {
  const port = Number(await flyingSquid(t, version, { 'everybody-op': true, ...settings }))
  const flags = ['--protocol', `minecraft@${version}`, '--target', `127.0.0.1:${port}`, '--once', '--duration', '150s']
  const startBot = () => sockbot(t, 'run', script(t, `return function(bot) bot:join() bot:notify("placed") ${source} end`), ...flags)
  const bot = isBotFirst ? startBot() : undefined
  await bot?.match(/(placed)/)
  const watcher = mineflayer.createBot({ host: '127.0.0.1', port, username: 'Watcher', auth: 'offline', version })
  t.after(() => watcher.end())
  await once(watcher, 'spawn')
  // flying-squid holds distant chunks back until it has both.
  watcher.setSettings({})
  watcher._client.write('look', { yaw: 0, pitch: 0, onGround: true, flags: { onGround: true } })
  return [watcher, (bot ?? startBot()).finished]
}

module.exports = { watch }
