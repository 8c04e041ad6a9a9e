// Runs the referee, prints each objection and then what was judged, and exits with 1 if there was an objection.
const { spawn } = require('node:child_process')
const { parseArgs } = require('node:util')
const { Game, GOALS } = require('./referee/game')

const USAGE = `usage: node referee.js VERSION [--seed N] [--view CHUNKS] [--port N] [--seconds N] [-- sockbot run SCRIPT ...]
With a command, it adds --protocol and --target, and ends when that does. The yard's goals:
${Object.entries(GOALS).map(([name, { x, y, z }]) => `  ${name}: ${x} ${y} ${z}`).join('\n')}`

async function main () {
  const number = fallback => ({ type: 'string', default: String(fallback) })
  const options = { seed: number(1), view: number(3), port: number(0), seconds: number(7200) }
  const { values, positionals: [version, program, ...args] } = parseArgs({ options, allowPositionals: true })
  if (!version || !Object.values(values).every(value => /^\d+$/.test(value))) {
    console.error(USAGE)
    process.exit(2)
  }

  const game = await Game.start({ version, seed: Number(values.seed), view: Number(values.view), port: Number(values.port) })
  console.log(`referee on 127.0.0.1:${game.port}`)
  game.on('objection', ({ player, check, detail }) => console.log(`OBJECTION at tick ${game.tick}: ${player}: ${check}: ${detail}`))

  const child = program && spawn(program, [...args, '--protocol', `minecraft@${version}`, '--target', `127.0.0.1:${game.port}`], { stdio: 'inherit' })
  function finish (code) {
    child?.kill()
    const counts = Object.entries(game.counts).map(([name, count]) => `${name} ${Math.round(count)}`)
    const { user, system } = process.cpuUsage()
    console.log(`${game.objections.length} objections; ${counts.join(', ')}; ${((user + system) / 1e6).toFixed(1)} s of CPU`)
    process.exit(game.objections.length > 0 ? 1 : code)
  }
  child?.on('close', code => finish(code ?? 1))
  setTimeout(() => finish(child ? 1 : 0), 1000 * values.seconds)
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => finish(0))
}

main()
