const { spawn } = require('node:child_process')
const { once } = require('node:events')
const fs = require('node:fs')
const os = require('node:os')
const path = require('node:path')

// minecraft-protocol steps over the zero before an inline registry entry without writing it, so its buffers must start out zeroed.
Buffer.allocUnsafe = Buffer.alloc

const root = path.join(__dirname, '../..')

/** A folder that goes when the test does. */
function scratch (t) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'sockbot-'))
  t.after(() => fs.rmSync(folder, { recursive: true }))
  return folder
}

/** Starts a program that is killed when the test ends. */
function start (t, program, args) {
  const child = spawn(program, args.map(String), { cwd: root })
  t.after(() => child.kill('SIGKILL'))
  const output = { stdout: '', stderr: '' }
  for (const name in output) child[name].setEncoding('utf8').on('data', text => { output[name] += text })
  const finished = once(child, 'close').then(([code]) => ({ code, ...output }))
  const match = async pattern => {
    for (let found; ; await new Promise(resolve => setTimeout(resolve, 50))) {
      if ((found = pattern.exec(output.stdout + output.stderr))) return found[1]
      if (child.exitCode !== null) throw new Error(`${program} ended: ${output.stdout}${output.stderr}`)
    }
  }
  return { child, finished, match }
}

const sockbot = (t, ...args) => start(t, process.env.SOCKBOT, args)

/** Runs sockbot to its end and returns its summary, with what it printed. */
async function run (t, ...args) {
  const file = path.join(scratch(t), 'summary.json')
  const result = await sockbot(t, 'run', ...args, '--summary', file).finished
  return { ...result, ...(fs.existsSync(file) ? JSON.parse(fs.readFileSync(file)) : {}) }
}

function script (t, source) {
  const file = path.join(scratch(t), 'script.lua')
  fs.writeFileSync(file, source)
  return file
}

const flyingSquid = (t, version, settings = {}) =>
  start(t, 'node', [path.join(__dirname, 'flying-squid.js'), version, JSON.stringify(settings)]).match(/(\d+)\n/)

module.exports = { root, scratch, start, sockbot, run, script, flyingSquid }
