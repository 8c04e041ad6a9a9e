// node endless.js VERSION BOTS SEED: the same land on 127.0.0.1, sent to each of thousands of bots as it walks.
// Bots start too far apart to share a chunk. It prints its port, then a JSON line of totals for each line on standard input.
const zlib = require('node:zlib')
const protocol = require('minecraft-protocol')

const [version, bots, seed] = process.argv.slice(2).map((it, index) => index ? +it : it)
const land = require('./land')(version, seed)
const { VIEW, varint } = land
const SPACING = 4104
/** A chunk packet's id, x and z. */
const HEAD = 9
const ADLER = 65521

const ids = land.data.protocol.play.toServer.types.packet[1][0].type[1].mappings
const NAMES = Object.fromEntries(Object.entries(ids).map(([id, name]) => [Number(id), name]))
const totals = { joined: 0, left: 0, blocks: 0, chunks: 0, inside_blocks: 0 }

function smallFrame (name, params) {
  const plain = land.packet(name, params)
  return Buffer.from([plain.length + 1, 0, ...plain])
}

const deflated = new Map()

function deflatedPattern (x, z) {
  const pattern = land.patternAt(x, z)
  return land.remember(deflated, pattern, () => {
    const plain = land.chunkPacket(0, 0, pattern)
    const stream = zlib.deflateSync(plain.subarray(HEAD))
    return { id: plain[0], size: plain.length, blocks: stream.subarray(2, -4), checksum: stream.readUInt32BE(stream.length - 4) }
  })
}

/** One core cannot deflate 10,000 chunks a second, so a chunk is its place in a stored block, and then its pattern's blocks. */
function chunkFrame (x, z) {
  const { id, size, blocks, checksum } = deflatedPattern(x, z)
  const head = Buffer.alloc(HEAD, id)
  head.writeInt32BE(x, 1)
  head.writeInt32BE(z, 5)
  let low = 1
  let high = 0
  for (const byte of head) {
    low += byte
    high += low
  }
  const end = Buffer.alloc(4)
  end.writeUInt16BE((high + (checksum >>> 16) + (size - HEAD) * (low - 1)) % ADLER)
  end.writeUInt16BE((low + (checksum & 0xffff) - 1) % ADLER, 2)
  const start = [...varint(size), 0x78, 0x9c, 0, HEAD, 0, ~HEAD & 255, 255, ...head]
  totals.chunks++
  return [Buffer.from([...varint(start.length + blocks.length + end.length), ...start]), blocks, end]
}

/** The chunks in view from one chunk, but not from another. */
function * onlyFrom (centre, other) {
  for (let x = centre.x - VIEW; x <= centre.x + VIEW; x++) {
    for (let z = centre.z - VIEW; z <= centre.z + VIEW; z++) {
      if (Math.abs(x - other.x) > VIEW || Math.abs(z - other.z) > VIEW) yield [x, z]
    }
  }
}

function play (socket, at) {
  let centre = { x: at.x >> 4, z: at.z >> 4 }
  const newChunks = before => [...onlyFrom(centre, before)].flatMap(place => chunkFrame(...place))
  socket.write(Buffer.concat(newChunks({ x: Infinity, z: Infinity })))

  function moved (to) {
    totals.blocks += Math.hypot(to.x - at.x, to.z - at.z)
    totals.inside_blocks += land.isInsideBlock(to)
    at = to
    const before = centre
    centre = { x: Math.floor(at.x) >> 4, z: Math.floor(at.z) >> 4 }
    if (centre.x === before.x && centre.z === before.z) return
    const unloads = [...onlyFrom(before, centre)].map(([chunkX, chunkZ]) => smallFrame('unload_chunk', { chunkX, chunkZ }))
    const view = smallFrame('update_view_position', { chunkX: centre.x, chunkZ: centre.z })
    socket.write(Buffer.concat([view, ...unloads, ...newChunks(before)]))
  }

  // The library is too slow for 80,000 packets a second. Those of a walker are all short, and none is compressed.
  let rest = Buffer.alloc(0)
  socket.unpipe().on('data', bytes => {
    if (rest.length) bytes = Buffer.concat([rest, bytes])
    let start = 0
    for (; start + bytes[start] < bytes.length; start += 1 + bytes[start]) {
      if (bytes[start] > 127) throw new Error('a bot has sent a long packet')
      const name = NAMES[bytes[start + 2]]
      const number = index => bytes.readDoubleBE(start + 3 + 8 * index)
      if (name.startsWith('position')) moved({ x: number(0), y: number(1), z: number(2) })
      if (name === 'ping_request') socket.write(smallFrame('ping_response', { id: bytes.readBigInt64BE(start + 3) }))
    }
    rest = bytes.subarray(start)
  }).resume()
}

// The library lets in only a dozen bots a second if it sends each every registry, and validates its own definitions for each.
const registryCodec = { dimensions: land.data.loginPacket.dimensionCodec['minecraft:dimension_type'] }
const server = protocol.createServer({
  host: '127.0.0.1', port: 0, 'online-mode': false, version, maxPlayers: bots, keepAlive: false, registryCodec, validateChannelProtocol: false
})
server.on('listening', () => console.log(server.socketServer.address().port))
server.on('playerJoin', client => {
  const number = totals.joined++
  client.on('end', () => totals.left++)
  const at = land.place(client, { x: SPACING * (number % 64), z: SPACING * (number >> 6) })
  // Ready-made frames bypass the library's compressor, so its own must have left first.
  client.once('teleport_confirm', () => setTimeout(() => play(client.socket, at), 500))
})
for (const place of onlyFrom({ x: 0, z: 0 }, { x: Infinity, z: Infinity })) deflatedPattern(...place)
process.stdin.on('data', () => console.log(JSON.stringify(totals))).on('end', () => process.exit())
