// node flying-squid.js VERSION [SETTINGS_JSON]: a flying-squid on loopback, offline. Prints its port; lives five minutes.
const { createMCServer } = require('flying-squid')

console.log = () => {}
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
  ...JSON.parse(process.argv[3] ?? '{}')
})
server.on('ready', () => process.stdout.write(`${server.listeningPort}\n`))
setTimeout(() => process.exit(), 300_000)
