// A Socket.IO chat server with a password, on a port that the system picks. It prints that port, and at `/counts` what it saw.
const http = require('node:http')
const { Server } = require('socket.io')

const [password] = process.argv.slice(2)
const counts = { logins: 0, refused: 0, joins: 0, lines: 0, left: {} }
const server = http.createServer((_, response) => response.end(JSON.stringify(counts)))
// A client that does not answer pings is dropped within a test's time, though not one that is merely slow.
const io = new Server(server, { pingInterval: 500, pingTimeout: 20_000 })

for (const space of [io.of('/'), io.of('/game')]) {
  space.use((socket, next) => {
    const isRight = socket.handshake.auth.password === password
    counts[isRight ? 'logins' : 'refused']++
    next(isRight ? undefined : new Error('wrong password'))
  })
  space.on('connection', socket => {
    let room
    socket.conn.on('heartbeat', () => { counts.pongs = (counts.pongs ?? 0) + 1 })
    socket.on('join', (data, answer) => {
      counts.joins++
      socket.join(room = data.room)
      answer({ room })
    })
    socket.on('chat', (data, answer) => {
      counts.lines++
      space.to(room).emit('chat', { from: socket.handshake.auth.username, text: data.text })
      answer(true)
    })
    socket.on('echo', (delay, ...rest) => setTimeout(rest.pop(), delay, ...rest))
    socket.on('quiz', () => socket.emit('question', 20, answer => socket.emit('marked', answer === 21)))
    socket.on('misbehave', () => socket.disconnect())
    socket.on('disconnect', reason => { counts.left[reason] = (counts.left[reason] ?? 0) + 1 })
  })
}
server.listen({ port: 0, host: '127.0.0.1', backlog: 1024 }, () => console.log(server.address().port))
