// The game in arena/, as protobufjs speaks it, over any transport.
const fs = require('node:fs')
const path = require('node:path')
const protobuf = require('protobufjs')
const { scratch } = require('./support')

const folder = path.join(__dirname, 'arena')
// This side's Sample has a field that sockbot's lacks.
const source = fs.readFileSync(path.join(folder, 'arena.proto'), 'utf8').replace('= 2000;', '= 2000; string newer = 2001;')
const { root } = protobuf.parse(source)
const [Request, Response, Sample] = ['Request', 'Response', 'Sample'].map(name => root.lookupType(name))

const plain = (type, message) => type.toObject(message, { longs: String, enums: String, bytes: String })
const encode = (type, fields) => Buffer.from(type.encode(type.fromObject(fields)).finish())

function prefixed (bytes) {
  const length = Buffer.alloc(4)
  length.writeUInt32BE(bytes.length)
  return Buffer.concat([length, bytes])
}

/** Returns a function that takes a stream's pieces. */
function splitter (onFrame) {
  let held = Buffer.alloc(0)
  return piece => {
    held = Buffer.concat([held, piece])
    while (held.length >= 4 && held.length >= 4 + held.readUInt32BE()) {
      const end = 4 + held.readUInt32BE()
      onFrame(held.subarray(4, end))
      held = held.subarray(end)
    }
  }
}

class Arena {
  counts = { logins: 0, moves: 0, pongs: 0, peak: 0 }
  online = new Set()
  samples = []

  /** `greeting` is sent after the welcome. */
  constructor (t, greeting) {
    this.greeting = greeting
    const timer = setInterval(() => this.online.forEach(send => send({ ping: { token: '18446744073709551615' } })), 5000)
    t.after(() => clearInterval(timer))
  }

  /** Returns a function that takes that connection's frames. */
  admit (connection, write) {
    const send = fields => write(encode(Response, fields))
    connection.on('error', () => {}).on('close', () => this.online.delete(send))
    return frame => {
      const { login, move, pong, sample, sequence } = plain(Request, Request.decode(frame))
      if (login?.password === 'sesame') {
        this.counts.peak = Math.max(this.counts.peak, this.online.add(send).size)
        send({ welcome: { player: ++this.counts.logins, at: { x: -3, y: login.name.length } } })
        if (this.greeting) send(this.greeting)
      } else if (move) {
        this.counts.moves++
        send({ moved: move.to })
      } else if (pong?.token === '18446744073709551615') {
        this.counts.pongs++
      } else if (sample) {
        this.samples.push(sample)
        send({ sequence, sample })
      } else {
        send({ kick: 'that was not understood' })
      }
    }
  }

  admitStream (socket) {
    socket.on('data', splitter(this.admit(socket, bytes => socket.write(prefixed(bytes)))))
  }
}

/** A copy of arena/ whose protocol.toml has been through `change`. */
function variant (t, change) {
  const copy = scratch(t)
  fs.cpSync(folder, copy, { recursive: true })
  const manifest = path.join(copy, 'protocol.toml')
  fs.writeFileSync(manifest, change(fs.readFileSync(manifest, 'utf8')))
  return copy
}

async function listen (t, server) {
  await new Promise(resolve => server.listen({ host: '127.0.0.1', port: 0, backlog: 4096 }, resolve))
  t.after(() => server.close())
  return `127.0.0.1:${server.address().port}`
}

module.exports = { Arena, Request, Response, Sample, folder, encode, plain, prefixed, splitter, variant, listen }
