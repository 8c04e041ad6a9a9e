// node bench/lab.js SOCKBOT [proxy] [decode]: the figures in docs/lab.md. Needs GNU time, and 1 GB in the temporary folder.
const { spawn, spawnSync, fork } = require('node:child_process')
const { once } = require('node:events')
const fs = require('node:fs')
const net = require('node:net')
const os = require('node:os')
const path = require('node:path')
const readline = require('node:readline')
const zlib = require('node:zlib')

const VERSION = '1.21.4'
const SESSION = path.join(__dirname, `../tests/captures/minecraft/${VERSION}-session.jsonl`)
const [sockbot, ...parts] = process.argv.slice(2)

function echo () {
  const server = net.createServer({ noDelay: true }, socket => {
    socket.on('error', () => {}).once('data', () => socket.on('data', bytes => socket.write(bytes)))
  })
  server.listen(0, '127.0.0.1', () => process.send(server.address().port))
  process.on('disconnect', () => process.exit())
}

/** A function that times one status ping and its answer, in microseconds. */
async function pinger (port) {
  const socket = net.connect({ host: '127.0.0.1', port, noDelay: true }).unref()
  socket.write(Buffer.from('080081060161000101', 'hex'))
  await new Promise(resolve => setTimeout(resolve, 300))
  const ping = Buffer.from('09010000000000000007', 'hex')
  return async () => {
    const began = process.hrtime.bigint()
    socket.write(ping)
    await once(socket, 'data')
    return Number(process.hrtime.bigint() - began) / 1000
  }
}

async function proxy (folder) {
  const server = fork(__filename, ['--echo'])
  const [port] = await once(server, 'message')
  const script = path.join(folder, 'edit.lua')
  fs.writeFileSync(script, `local function edit(p) p.time = p.time + 1 end
    return function(conn) conn:on_client("ping", edit) conn:on_server("ping", edit) end`)
  const [ways, children] = [[{ name: 'direct', ping: await pinger(port), times: [] }], [server]]
  for (const flags of [[], ['--script', script], ['--record', path.join(folder, 'r.jsonl')]]) {
    const child = spawn(sockbot, ['proxy', '-p', `minecraft@${VERSION}`, '-t', `127.0.0.1:${port}`, '-l', '0', '-d', '5m', ...flags])
    const [line] = await once(readline.createInterface(child.stderr), 'line')
    children.push(child)
    ways.push({ name: `proxy ${flags[0] ?? ''}`, ping: await pinger(Number(line.split(':').pop())), times: [] })
  }
  // In turns, so that other load on the machine falls on all alike. The first turn warms up.
  for (let turn = 0; turn <= 20; turn++) {
    for (const { ping, times } of ways) for (let count = 0; count < 1000; count++) times[(turn ? turn - 1 : 0) * 1000 + count] = await ping()
  }
  const at = ({ times }, share) => Math.round(times.sort((a, b) => a - b)[times.length * share])
  console.table(ways.map(way => ({ way: way.name, p50_us: at(way, 0.5), added_us: at(way, 0.5) - at(ways[0], 0.5), p99_us: at(way, 0.99) })))
  children.forEach(child => child.kill())
}

/** What `decode --json` does, with minecraft-protocol's compiled parser. It is given each frame's state. */
async function peer (file) {
  const { createDeserializer } = require('../tests/interop/node_modules/minecraft-protocol')
  BigInt.prototype.toJSON = function () { return this.toString() }
  Buffer.prototype.toJSON = function () { return this.toString('hex') }
  const parsers = {}
  const afterVarint = bytes => bytes.subarray(bytes.findIndex(byte => byte < 0x80) + 1)
  let [compressed, out, unfinished] = [false, '', '']
  for await (const chunk of fs.createReadStream(file, { encoding: 'latin1', highWaterMark: 1 << 18 })) {
    const lines = (unfinished + chunk).split('\n')
    unfinished = lines.pop()
    for (const line of lines) {
      const { t_ms: time, dir, state, wire } = JSON.parse(line)
      let payload = afterVarint(Buffer.from(wire, 'hex'))
      if (compressed) payload = payload[0] ? zlib.inflateSync(afterVarint(payload)) : payload.subarray(1)
      const parser = parsers[dir + state] ??= createDeserializer({ state, isServer: dir === 'c2s', version: VERSION })
      const { name, params } = parser.parsePacketBuffer(payload).data
      compressed ||= name === 'compress'
      out += JSON.stringify({ t_ms: time, dir, state, name, fields: params }) + '\n'
      if (out.length > 1 << 18) { fs.writeSync(1, out); out = '' }
    }
  }
  fs.writeSync(1, out)
}

/** Writes the session's login, then those of its play frames that `keep` picks, over and over. Returns the frames. */
function recording (file, size, keep) {
  const lines = fs.readFileSync(SESSION, 'utf8').trim().split('\n').map(line => JSON.parse(line))
  const text = some => some.map(({ t_ms: time, dir, state, wire }) => JSON.stringify({ t_ms: time, dir, state, wire }) + '\n').join('')
  const [login, play] = [lines.filter(it => it.state !== 'play'), lines.filter(it => it.state === 'play' && keep(it))]
  const [round, out] = [text(play).repeat(20), fs.openSync(file, 'w')]
  let frames = login.length
  for (let written = fs.writeSync(out, text(login)); written < size; written += fs.writeSync(out, round)) frames += 20 * play.length
  fs.closeSync(out)
  return frames
}

function timed (...command) {
  const { status, stderr } = spawnSync('time', ['-f', '%e %U %S %M', ...command], { stdio: ['ignore', 'ignore', 'pipe'], encoding: 'utf8' })
  if (status !== 0) throw new Error(`${command.join(' ')}: ${stderr}`)
  const [seconds, user, system, kilobytes] = stderr.trim().split('\n').pop().split(' ').map(Number)
  return { seconds, cpu_seconds: Number((user + system).toFixed(2)), peak_mb: Math.round(kilobytes / 1024) }
}

function decode (folder) {
  // The peer is timed as a whole process, so it must not do the installing.
  require('./installed')
  const [file, rows] = [path.join(folder, 'traffic.jsonl'), []]
  const mixes = { 'whole session': () => true, 'frames under 64 bytes': line => line.wire.length < 128 }
  for (const [mix, keep] of Object.entries(mixes)) {
    for (const megabytes of [100, 1000]) {
      const row = { mix, megabytes, frames: recording(file, megabytes * 1e6, keep) }
      rows.push({ ...row, by: 'sockbot', ...timed(sockbot, 'decode', file, '-p', `minecraft@${VERSION}`, '--json') })
      if (megabytes === 100) rows.push({ ...row, by: 'minecraft-protocol', ...timed('node', __filename, '--peer', file) })
    }
  }
  console.table(rows)
}

async function main () {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'sockbot-'))
  try {
    for (const part of [proxy, decode]) if (parts.length === 0 || parts.includes(part.name)) await part(folder)
  } finally {
    fs.rmSync(folder, { recursive: true })
  }
}

if (sockbot === '--echo') echo()
else if (sockbot === '--peer') peer(parts[0])
else main()
