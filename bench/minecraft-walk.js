// minecraft-walk.js SOCKBOT: how long planning over Minecraft terrain holds up a thread.
const { execFile } = require('node:child_process')
const fs = require('node:fs')
const os = require('node:os')
const path = require('node:path')
const { promisify } = require('node:util')

const installed = require('./installed')
const version = '1.21.5'
const [Chunk, data] = [installed('prismarine-chunk')(version), installed('minecraft-data')(version)]
const RADIUS_IN_CHUNKS = 8

const hasTree = (x, z) => Math.abs(Math.sin(x * 12.9898 + z * 78.233) * 43758.5) % 1 < 0.1
const hasFence = (x, z) => Math.max(Math.abs(x - 60), Math.abs(z - 60)) === 30
const WALKS = [
  { name: 'a goal 200 blocks away', start: [-100, -90], goal: [100, -100] },
  { name: 'a goal in a closed town', start: [28, 60], goal: [60, 60] }
]
const isKeptClear = (x, z) => WALKS.flatMap(walk => [walk.start, walk.goal]).some(it => it[0] === x && it[1] === z)

function chunkAt (x, z) {
  const chunk = new Chunk({ minY: -64, worldHeight: 384 })
  for (let index = 0; index < 256; index++) {
    const at = [16 * x + index % 16, 16 * z + (index >> 4)]
    const isWall = (hasTree(...at) || hasFence(...at)) && !isKeptClear(...at)
    for (const y of isWall ? [9, 10, 11] : [9]) chunk.setBlockStateId({ x: index % 16, y, z: index >> 4 }, 1)
  }
  return { x, z, heightmaps: [], chunkData: chunk.dump(), blockEntities: [], ...chunk.dumpLight() }
}

// A timer on the walker's thread is late by as long as any other bot there would be.
const source = ([x, z]) => `return function(bot)
  bot:join()
  bot:sleep(2)
  local last, longest = bot:now(), 0
  bot:every(0.001, function() longest, last = math.max(longest, bot:now() - last), bot:now() end)
  local _, failure = pcall(bot.walk_to, bot, { x = ${x + 0.5}, z = ${z + 0.5} }, { timeout = 3 })
  bot:sleep(0.01)
  print(("longest gap of a 1 ms timer %.1f ms; %s"):format(longest * 1000, failure and failure.message))
  bot:quit()
end`

async function main () {
  const span = Array.from({ length: 2 * RADIUS_IN_CHUNKS }, (_, index) => index - RADIUS_IN_CHUNKS)
  const chunks = span.flatMap(x => span.map(z => chunkAt(x, z)))
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'sockbot-'))
  for (const { name, start, goal } of WALKS) {
    const server = installed('minecraft-protocol').createServer({ host: '127.0.0.1', port: 0, 'online-mode': false, version })
    server.on('playerJoin', client => {
      const [x, z] = start.map(it => it + 0.5)
      client.write('login', data.loginPacket)
      client.write('position', { teleportId: 1, x, y: 10, z, dx: 0, dy: 0, dz: 0, yaw: 0, pitch: 0, flags: {} })
      chunks.forEach(chunk => client.write('map_chunk', chunk))
    })
    await new Promise(resolve => server.once('listening', resolve))
    const [script, target] = [path.join(folder, 'walk.lua'), `127.0.0.1:${server.socketServer.address().port}`]
    fs.writeFileSync(script, source(goal))
    const { stdout } = await promisify(execFile)(process.argv[2], ['run', script, '-p', `minecraft@${version}`, '-t', target])
    console.log(`${name}: ${/longest gap.*/.exec(stdout)[0]}`)
    server.close()
  }
  fs.rmSync(folder, { recursive: true })
}

main().then(() => process.exit())
