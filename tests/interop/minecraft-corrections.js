// Applies the importer's corrections to minecraft-data's layouts. corrections.rs describes their format.
const assert = require('node:assert/strict')
const corrections = require('../../bot-packets/src/games/minecraft/corrections.json')

const compare = (a, b) => a.localeCompare(b, 'en', { numeric: true })
const nameOf = entry => typeof entry === 'string' ? entry : entry.name ?? '_'

function unwrapped (type) {
  if (type[0] === 'array') return unwrapped(type[1].type)
  return type[0] === 'option' ? unwrapped(type[1]) : type
}

function member (parent, name) {
  const type = unwrapped(parent)
  if (type[0] === 'container') return type[1].find(field => nameOf(field) === name).type
  return type[0] === 'switch' ? type[1].fields[name] : type[name]
}

function editList (entries, name, { set, remove, before, after }) {
  const index = entries.findIndex(entry => nameOf(entry) === name)
  assert.notEqual(index, -1, `there is no ${name} to correct`)
  if (set) entries[index].type = set
  else if (remove) entries.splice(index, 1)
  else entries.splice(before ? index : index + 1, 0, ...(before ?? after))
}

function apply (protocol, edit) {
  const steps = edit.at.split(' ')
  const name = steps.pop()
  const parent = unwrapped(steps.reduce(member, protocol))
  if (parent[0] === 'container') {
    editList(parent[1], name, edit)
  } else if (parent[0] === 'bitflags') {
    editList(parent[1].flags, name, edit)
  } else if (parent[0] === 'mapper') {
    const labels = Object.entries(parent[1].mappings).sort(([a], [b]) => a - b).map(([, label]) => label)
    editList(labels, name, edit)
    parent[1].mappings = { ...labels }
  } else {
    const members = parent[0] === 'switch' ? parent[1].fields : parent
    if (edit.remove) delete members[name]
    else members[name] = edit.set
  }
}

/** A corrected copy of a release's protocol.json. */
function corrected (original, release) {
  const protocol = structuredClone(original)
  for (const { from, to = release, edits } of structuredClone(corrections)) {
    if (compare(from, release) <= 0 && compare(release, to) <= 0) edits.forEach(edit => apply(protocol, edit))
  }
  return protocol
}

module.exports = { corrected }
