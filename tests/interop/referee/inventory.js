// Just enough of an inventory to choose a tool and to build. What a player digs goes straight into it.
const HOTBAR = 36
const PICK_UP = 0
const SWAP = 2
const STACK = 64
/** The slots in the order that the game fills them. */
const FILLING_ORDER = Array.from({ length: 36 }, (_, index) => 9 + (index + 27) % 36)

class Inventory {
  selected = 0
  #cursor = null
  #stateId = 0

  constructor (player) {
    this.player = player
    this.slots = Array(player.from('1.9') ? 46 : 45).fill(null)
    this.slots[HOTBAR + 1] = { name: 'iron_pickaxe', count: 1 }
    this.slots[HOTBAR + 2] = { name: 'iron_axe', count: 1 }
    this.slots[HOTBAR + 3] = { name: 'cobblestone', count: STACK }
    // Out of the hotbar, so that taking it in hand needs a click.
    this.slots[9] = { name: 'iron_shovel', count: 1 }
  }

  get held () {
    return this.slots[HOTBAR + this.selected]
  }

  add (name) {
    const slot = FILLING_ORDER.find(at => this.slots[at]?.name === name && this.slots[at].count < STACK) ??
      FILLING_ORDER.find(at => !this.slots[at])
    if (slot === undefined) return
    this.slots[slot] ??= { name, count: 0 }
    this.slots[slot].count++
    this.#sendSlot(slot)
  }

  spendHeld () {
    if (--this.held.count === 0) this.slots[HOTBAR + this.selected] = null
    this.#sendSlot(HOTBAR + this.selected)
  }

  /** Exchanges a whole stack with the cursor or a hotbar slot. Any other click is refused. */
  click ({ windowId, slot, mode, mouseButton, action }) {
    const clicked = this.slots[slot]
    let accepted = windowId === 0 && clicked !== undefined
    if (accepted && mode === SWAP && mouseButton < 9) {
      this.slots[slot] = this.slots[HOTBAR + mouseButton]
      this.slots[HOTBAR + mouseButton] = clicked
    } else if (accepted && mode === PICK_UP && mouseButton === 0) {
      this.slots[slot] = this.#cursor
      this.#cursor = clicked
    } else {
      accepted = false
    }
    if (!this.player.from('1.17')) this.player.client.write('transaction', { windowId, action, accepted })
    this.sendAll()
  }

  sendAll () {
    const items = this.slots.map(item => this.#encode(item))
    this.player.client.write('window_items', { windowId: 0, stateId: ++this.#stateId, items, carriedItem: this.#encode(this.#cursor) })
  }

  #sendSlot (slot) {
    this.player.client.write('set_slot', { windowId: 0, stateId: ++this.#stateId, slot, item: this.#encode(this.slots[slot]) })
  }

  /** Has the fields of every version's slot. */
  #encode (item) {
    if (!item) return { present: false, blockId: -1, itemId: -1, itemCount: 0 }
    const { id } = this.player.world.data.itemsByName[item.name]
    const noComponents = { addedComponentCount: 0, removedComponentCount: 0, components: [], removeComponents: [] }
    return { present: true, blockId: id, itemId: id, itemCount: item.count, itemDamage: 0, ...noComponents }
  }
}

module.exports = { Inventory }
