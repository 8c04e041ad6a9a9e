// node flying-squid.js VERSION [SETTINGS_JSON]: a flying-squid on loopback, offline. Prints its port; lives five minutes.
const { createMCServer } = require('flying-squid')

console.log = () => {}
// Spawn points come from Math.random, and a test must not depend on luck.
let state = 1
Math.random = () => (state = state * 48271 % 2147483647) / 2147483647
const server = createMCServer({
  ...require('flying-squid/config/default-settings.json'),
  version: process.argv[2],
  host: '127.0.0.1',
  port: 0,
  'online-mode': false,
  'max-players': 100,
  'view-distance': 2,
  logging: false,
  worldFolder: undefined,
  // This world is dry around the spawn. In a sea, players start on whatever shore is next, out of each other's sight.
  generation: { name: 'diamond_square', options: { worldHeight: 80, seed: 2 } },
  ...JSON.parse(process.argv[3] ?? '{}')
})
server.on('ready', () => process.stdout.write(`${server.listeningPort}\n`))
setTimeout(() => process.exit(), 300_000)
