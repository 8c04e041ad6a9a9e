// A flying-squid server on loopback, offline, that publishes its ticks for `sockbot run --scrape`.
//   npm install flying-squid prom-client
//   node flying-squid.js [GAME_PORT] [METRICS_PORT]
const http = require('http')
const { createMCServer } = require('flying-squid')
const { Counter, register } = require('prom-client')

const [gamePort = 25565, metricsPort = 9225] = process.argv.slice(2).map(Number)

const server = createMCServer({
  ...require('flying-squid/config/default-settings.json'),
  version: '1.12.2',
  host: '127.0.0.1',
  port: gamePort,
  'online-mode': false,
  'max-players': 200,
  'view-distance': 4,
  logging: false,
  worldFolder: undefined,
  generation: { name: 'diamond_square', options: { worldHeight: 80, seed: 2 } }
})

const ticks = new Counter({ name: 'ticks_total', help: 'The ticks that the server has run.' })
server.on('tick', () => ticks.inc())

const metrics = http.createServer(async (_request, response) => {
  response.setHeader('Content-Type', register.contentType)
  response.end(await register.metrics())
})
server.once('ready', () => metrics.listen(metricsPort, '127.0.0.1', () => {
  console.log(`game on port ${server.listeningPort}, metrics on port ${metrics.address().port}`)
}))
