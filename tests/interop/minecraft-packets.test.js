// Every packet of every version: minecraft-protocol writes random values, and we must read them as it does.
// It is given the layouts as we correct them, so only a packet with a type that it lacks is left out.
const assert = require('node:assert/strict')
const fs = require('node:fs')
const path = require('node:path')
const { test } = require('node:test')
const minecraftData = require('minecraft-data')
const { corrected } = require('./minecraft-corrections')
const { root, scratch, sockbot } = require('./support')

const SAMPLES = 4
const builtIn = path.join(root, 'bot-packets/protocols/minecraft')
let seed = 1
const below = n => (seed = seed * 48271 % 2147483647) % n
const pick = items => items[below(items.length)]
const times = (n, make) => Array.from({ length: n }, make)
const integer = (bits, signed) => below(3) ? below(4) % 2 ** (bits - signed) : below(2 ** Math.min(bits, 30)) - (signed ? 2 ** (Math.min(bits, 30) - 1) : 0)
const tag = () => ({ type: 'compound', value: { a: { type: 'string', value: 'é' }, b: { type: 'list', value: { type: 'short', value: [below(99)] } } } })
const natives = {
  void: () => undefined,
  bool: () => below(2) === 0,
  f32: () => below(999) / 8,
  f64: () => below(999) / 7,
  i64: () => BigInt(integer(30, true)) << 31n,
  varint: () => integer(30, false),
  varlong: () => integer(30, false),
  UUID: () => `${below(9)}1111111-2222-4333-8444-555555555555`,
  restBuffer: () => Buffer.from(times(below(3), () => below(256))),
  nbt: () => ({ ...tag(), name: 'n' }),
  optionalNbt: () => below(2) ? natives.nbt() : undefined,
  anonymousNbt: tag,
  anonOptionalNbt: () => below(2) ? tag() : undefined,
  lpVec3: () => ({ x: below(9), y: below(99) / 50, z: -1 })
}

/** A random value of a ProtoDef type. `scopes` are the containers around it, innermost last. */
function generate (types, type, scopes) {
  let [kind, options] = Array.isArray(type) ? type : [type]
  const inner = type => generate(types, type, scopes)
  const find = where => where.split('/').reduce(([depth, value], step) => step === '..' ? [depth - 1, scopes[depth - 1]] : [depth, value[step]], [scopes.length - 1, scopes.at(-1)])[1]
  const count = () => options.count === undefined ? below(scopes.length > 5 ? 1 : 3) : typeof options.count === 'number' ? options.count : find(options.count)
  if (natives[kind]) return natives[kind]()
  if (/^[iu]\d+$/.test(kind)) return integer(Number(kind.slice(1)), kind[0] === 'i')
  switch (kind) {
    case 'container': {
      const value = {}
      const text = JSON.stringify(options)
      for (const field of options) {
        // A merged container shares its parent's fields.
        const outer = scopes.merging ? [...scopes.slice(0, -1), Object.assign(Object.create(scopes.at(-1)), value)] : [...scopes, value]
        const made = generate(types, field.type, Object.assign(outer, { merging: field.anon }))
        if (field.anon) Object.assign(value, made)
        else value[field.name] = text.includes(`"count":"${field.name}"`) ? below(scopes.length > 5 ? 1 : 3) : made
      }
      return value
    }
    case 'switch': return inner(options.fields[find(options.compareTo)] ?? options.default ?? 'void')
    case 'array': return times(count(), () => inner(options.type))
    case 'buffer': return Buffer.from(times(count(), () => below(256)))
    case 'pstring': return pick(['', 'a', 'é世'])
    case 'option': return below(3) ? inner(options) : undefined
    case 'mapper': return pick(Object.values(options.mappings))
    case 'bitfield': return Object.fromEntries(options.map(run => [run.name, integer(run.size, run.signed)]))
    case 'bitflags': return Object.fromEntries(options.flags.map(flag => [flag, below(2) === 0]))
    case 'entityMetadataLoop': return times(below(9), () => inner(options.type)).map(item => ({ ...item, key: below(30) }))
    case 'topBitSetTerminatedArray': return times(1 + below(3), () => ({ ...inner(options.type), slot: below(6) }))
    case 'registryEntryHolder': return below(2) ? { [options.baseName]: below(999) } : { [options.otherwise.name]: inner(options.otherwise.type) || 'x' }
    case 'registryEntryHolderSet': return below(2) ? { [options.base.name]: 'a:b' } : { [options.otherwise.name]: times(below(3), () => below(999)) }
  }
  type = types[kind]
  return inner(options ? [type[0], { ...type[1], ...options }] : type)
}

/** Either side's value in one spelling. */
function normal (value) {
  if (Buffer.isBuffer(value)) return value.toString('hex')
  if (typeof value === 'bigint' || value?.constructor.name.endsWith('BigInt')) return Number(value.valueOf())
  if (Array.isArray(value)) return value.map(normal)
  if (typeof value !== 'object' || value === null) return value === 0 ? 0 : value ?? null
  return Object.fromEntries(Object.entries(value).filter(([key, it]) => it != null && key !== '_value').map(([key, it]) => [key, normal(it)]))
}

/** minecraft-protocol gives lists of u8, such as a chunk's light, as numbers; we give bytes. */
function withBytes (theirs, ours) {
  if (typeof theirs !== 'object' || theirs === null) return theirs
  if (!Array.isArray(theirs)) return Object.fromEntries(Object.entries(theirs).map(([key, it]) => [key, withBytes(it, ours?.[key])]))
  return typeof ours === 'string' ? Buffer.from(theirs).toString('hex') : theirs.map((it, index) => withBytes(it, ours?.[index]))
}

/** Calls `use` with minecraft-protocol's codec for these layouts. It keeps what it compiles, so it is loaded afresh. */
function withLayouts (version, protocol, use) {
  const data = minecraftData(version)
  const original = data.protocol
  const serializer = require.resolve('minecraft-protocol/src/transforms/serializer')
  delete require.cache[serializer]
  // Our Rust tests have the one packet with this type, on literal bytes.
  protocol.types.sizedNbt = 'void'
  data.protocol = protocol
  try {
    return use(require(serializer))
  } finally {
    data.protocol = original
  }
}

function framesOf (version, number, protocol, { createSerializer, createDeserializer }) {
  const frames = []
  const codec = (make, state, dir) => make({ state, version, isServer: (dir === 's2c') === (make === createSerializer) })
  const frame = (state, dir, name, params) => {
    const body = codec(createSerializer, state, dir).createPacketBuffer({ name, params })
    const wire = Buffer.concat([Buffer.from([body.length | 128, body.length >> 7 | 128, body.length >> 14]), body]).toString('hex')
    return { dir, wire, name, expected: codec(createDeserializer, state, dir).parsePacketBuffer(body).data.params }
  }
  const types = (state, dir) => ({ ...protocol.types, ...protocol[state][dir === 's2c' ? 'toClient' : 'toServer'].types })
  const bodies = (state, dir) => types(state, dir).packet[1][1].type[1].fields
  const random = (state, dir, name) => frame(state, dir, name, generate(types(state, dir), bodies(state, dir)[name], []))
  const hello = nextState => frame('handshaking', 'c2s', 'set_protocol', { protocolVersion: number, serverHost: 'h', serverPort: 1, nextState })
  const ways = { handshaking: [], status: [hello(1)], login: [hello(2)], play: [hello(2), random('login', 's2c', 'success')] }
  if (protocol.configuration) {
    ways.configuration = [...ways.play, random('login', 'c2s', 'login_acknowledged')]
    ways.play = [...ways.configuration, ...['s2c', 'c2s'].map(dir => random('configuration', dir, 'finish_configuration'))]
  }
  let conn = 0
  for (const [state, way] of Object.entries(ways)) {
    for (const dir of ['c2s', 's2c']) {
      for (const name of Object.values(types(state, dir).packet[1][0].type[1].mappings).flatMap(name => times(SAMPLES, () => name))) {
        if (name === 'custom_click_action') continue
        conn++
        frames.push(...[...way, random(state, dir, name)].map(it => ({ ...it, conn })))
      }
    }
  }
  return frames
}

const versions = fs.readdirSync(builtIn).filter(name => name !== 'protocol.toml')
const dataName = version => ({ '1.9.1': '1.9.1-pre2', '1.14.2': '1.14.1', '26.1.2': '26.1', 26.2: '26.1' })[version] ?? version

for (const version of versions) {
  test(`every packet of ${version}`, async t => {
    const source = dataName(version)
    const number = Number(/number = (\d+)/.exec(fs.readFileSync(path.join(builtIn, version, 'protocol.toml'), 'utf8'))[1])
    const protocol = corrected(minecraftData(source).protocol, version)
    const frames = withLayouts(source, protocol, codec => framesOf(source, number, protocol, codec))
    const folder = scratch(t)
    const through = async (command, text) => {
      fs.writeFileSync(path.join(folder, 'in'), text)
      const result = await sockbot(t, command, path.join(folder, 'in'), '--protocol', `minecraft@${version}`, '--json').finished
      return [result.stdout, result.stdout.trim().split('\n').map(JSON.parse), result.stderr]
    }
    const [text, packets, errors] = await through('decode', frames.map(({ conn, dir, wire }) => JSON.stringify({ conn, dir, wire })).join('\n'))
    frames.forEach(({ name, expected }, index) => {
      const { name: ours, fields, error } = packets[index]
      assert.deepEqual([ours, error, normal(fields)], [name, undefined, withBytes(normal(expected ?? {}), fields)])
    })
    assert.equal(errors, '')
    assert.deepEqual((await through('encode', text))[1].map(line => line.wire), frames.map(line => line.wire))
  })
}

test('the built-in definitions are what the importer writes', async t => {
  const out = scratch(t)
  const result = await sockbot(t, 'import', path.dirname(require.resolve('minecraft-data')), '--out', out).finished
  assert.deepEqual([result.code, result.stderr], [0, ''])
  const files = folder => Object.fromEntries(fs.readdirSync(folder, { recursive: true })
    .filter(name => /\.(wire|toml|txt)$/.test(name)).map(name => [name, fs.readFileSync(path.join(folder, name), 'utf8')]))
  assert.deepEqual(files(out), files(builtIn))
})
