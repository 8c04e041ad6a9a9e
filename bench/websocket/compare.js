// Started by `run`. It is the server, and reads each client program's CPU time and memory from /proc.
const { spawn } = require('node:child_process')
const { once } = require('node:events')
const fs = require('node:fs')
const path = require('node:path')
const { setTimeout: sleep } = require('node:timers/promises')
const { WebSocketServer } = require('ws')

const [sockbot, size = '1300', rate = '10', records = '2'] = process.argv.slice(2)
const MANY = Number(size)
const FEW = Math.ceil(MANY / 10)
const WARM_UP_MS = 3000
const WINDOW_MS = 10_000
const LONGEST_RUN = '90s'
const KINDS = [{ kind: 'rat', health: 0.5 }, { kind: 'wolf', health: 1 }]
const NEAR = Array.from({ length: Number(records) }, (_, index) => ({ id: 7 + 2 * index, ...KINDS[index % 2] }))
// The server has one core, and would spend it on writing a long list again and again.
const END_OF_ANSWER = `,"near":${JSON.stringify(NEAR)}}`

const k6 = module => (address, clients) => ['k6', 'run', '--quiet', '--no-usage-report', '--address', '127.0.0.1:0',
  '--vus', clients, '--duration', LONGEST_RUN, '-e', `URL=ws://${address}/`, '-e', `RATE=${rate}`, '-e', `MODULE=${module}`,
  path.join(__dirname, 'k6.js')]
const PROGRAMS = {
  sockbot: (address, clients) => [sockbot, 'run', path.join(__dirname, 'bot.lua'), '--protocol', __dirname,
    '--target', address, '--bots', clients, '--set', `rate=${rate}`, '--threads', 1, '--duration', LONGEST_RUN],
  floor: (address, clients) => ['floor', address.split(':')[1], clients, rate],
  'k6, k6/ws': k6('ws'),
  'k6, k6/experimental/websockets': k6('websockets')
}

/** User and system time of all its threads, which Linux counts in hundredths of a second. */
function cpuMicroseconds (pid) {
  const fields = fs.readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ')
  return (Number(fields[11]) + Number(fields[12])) * 10_000
}

const peakKilobytes = pid => Number(/VmHWM:\s*(\d+)/.exec(fs.readFileSync(`/proc/${pid}/status`, 'utf8'))[1])

async function serve () {
  const seen = { playing: 0, requests: 0, wrong: 0, closed: 0 }
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0, backlog: 4096 })
  server.on('connection', socket => {
    let x = 0
    socket.on('error', () => {}).on('close', () => seen.closed++).on('message', text => {
      const { type, id, player, from } = JSON.parse(text)
      if (type !== 'move' || from.x !== x) seen.wrong++
      if (++x === 2) seen.playing++
      seen.requests++
      socket.send(JSON.stringify({ type: 'moved', id, player, at: { x, y: from.y } }).slice(0, -1) + END_OF_ANSWER)
    })
  })
  await once(server, 'listening')
  return { server, seen }
}

async function measure (command, clients) {
  const { server, seen } = await serve()
  const [program, ...args] = command(`127.0.0.1:${server.address().port}`, clients)
  const child = spawn('taskset', ['-c', '1', program, ...args.map(String)], { stdio: ['ignore', 'ignore', 'pipe'] })
  let said = ''
  child.stderr.on('data', text => { said += text })
  const ended = once(child, 'close')
  try {
    while (seen.playing < clients) {
      if (child.exitCode !== null) throw new Error(`${program} ended with ${seen.playing} of ${clients} clients playing: ${said}`)
      await sleep(100)
    }
    await sleep(WARM_UP_MS)
    const before = { cpu: cpuMicroseconds(child.pid), requests: seen.requests }
    await sleep(WINDOW_MS)
    const requests = seen.requests - before.requests
    if (seen.wrong || seen.closed) throw new Error(`the run is void: ${JSON.stringify(seen)}`)
    const cpu = (cpuMicroseconds(child.pid) - before.cpu) / requests
    return { cpu, rate: requests / WINDOW_MS * 1000, peak: peakKilobytes(child.pid) }
  } finally {
    child.kill('SIGKILL')
    await ended
    server.close()
  }
}

async function main () {
  const rows = {}
  let ours
  for (const [name, command] of Object.entries(PROGRAMS)) {
    const few = await measure(command, FEW)
    const many = await measure(command, MANY)
    const figures = { cpu: many.cpu, client: (many.peak - few.peak) / (MANY - FEW), peak: many.peak / 1024 }
    ours ??= figures
    const cell = key => `${figures[key].toFixed(1)} (${(figures[key] / ours[key]).toFixed(1)}x)`
    rows[name] = {
      'requests/s': Math.round(many.rate),
      'CPU µs a request': cell('cpu'),
      'KiB a client': cell('client'),
      'peak MiB': cell('peak')
    }
  }
  console.log(`${MANY} clients, each with up to ${rate} requests a second, and ${records} records in an answer`)
  console.table(rows)
}

main()
