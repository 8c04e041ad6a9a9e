// web-servers.js colyseus|token PASSWORD: a back end on a free port of loopback, which it prints. GET /counts says what it saw.
const crypto = require('node:crypto')
const http = require('node:http')
const { json } = require('node:stream/consumers')

const [kind, password] = process.argv.slice(2)
const counts = { refused: 0, joined: 0, messages: 0, consented: 0 }

async function colyseus () {
  const { CloseCode, Room, Server, createEndpoint, createRouter } = require('@colyseus/core')
  const { schema, t } = require('@colyseus/schema')
  const { WebSocketTransport } = require('@colyseus/ws-transport')
  const State = schema({ moves: t.number() }, 'State')

  class Arena extends Room {
    maxClients = 25
    state = new State({ moves: 0 })

    static async onAuth (_, options) {
      if (options.password !== password) counts.refused++
      return options.password === password
    }

    onCreate () {
      this.onMessage('move', (client, to) => {
        counts.messages++
        this.state.moves++
        client.send('moved', to)
      })
    }

    onJoin (client, options) {
      if (options.name === 'outlaw') throw new Error('no outlaws here')
      counts.joined++
      // A game that echoes a password, for the recording to mask.
      client.send('profile', options)
    }

    onLeave (_, code) {
      if (code === CloseCode.CONSENTED) counts.consented++
    }
  }

  const server = new Server({ transport: new WebSocketTransport(), greet: false, gracefullyShutdown: false })
  server.router = createRouter({ counts: createEndpoint('/counts', { method: 'GET' }, async () => counts) })
  server.define('arena', Arena)
  await server.listen(0, '127.0.0.1', 2048)
  return server.transport.server
}

async function token () {
  const { WebSocketServer } = require('ws')
  const names = new Map()
  const server = http.createServer(async (request, response) => {
    if (request.url === '/counts') return response.end(JSON.stringify(counts))
    const login = await json(request)
    if (request.url !== '/login' || login.password !== password) {
      counts.refused++
      return response.writeHead(401).end('wrong password')
    }
    const token = `token-${crypto.randomUUID()}`
    names.set(`Bearer ${token}`, login.name)
    response.end(JSON.stringify({ token }))
  })
  const verifyClient = ({ req }) => names.has(req.headers.authorization)
  new WebSocketServer({ server, path: '/play', verifyClient }).on('connection', (socket, { headers }) => {
    counts.joined++
    socket.send(JSON.stringify({ type: 'welcome', as: headers.authorization }))
    socket.on('message', data => {
      counts.messages++
      socket.send(JSON.stringify({ type: 'said', name: names.get(headers.authorization), text: JSON.parse(data).text }))
    })
  })
  await new Promise(resolve => server.listen(0, '127.0.0.1', 2048, resolve))
  return server
}

({ colyseus, token })[kind]().then(server => console.log(`listening on 127.0.0.1:${server.address().port}`))
