-- What a player carries, its chest, and clicks on the two.
local land = require "minecraft.land"

local OWN_WINDOW, CHEST_WINDOW = 0, 2
local CHEST_SLOTS = 27
local BACKPACK, HOTBAR, LAST_SLOT = 9, 36, 44
local OUTSIDE = -999
local PLAIN_CLICK, SHIFT_CLICK, SWAP = 0, 1, 2
local FULL_STACK = 64
local LOOSE = { loose = true }

---@class PracticeStack
---@field name string
---@field count integer

---One slot, so that the windows can share it.
---@class PracticeSlot
---@field stack PracticeStack?

---@class PracticeSlots
---@field client Bot
---@field own table<integer, PracticeSlot>
---@field with_chest table<integer, PracticeSlot>
---@field cursor PracticeSlot
---@field window integer
---@field held integer
local Slots = {}
Slots.__index = Slots

---Moves up to `count` items, as far as they fit.
---@param from PracticeSlot
---@param to PracticeSlot
---@param count integer
local function move(from, to, count)
  local stack = from.stack
  if not stack or (to.stack and to.stack.name ~= stack.name) then
    return
  end
  local there = to.stack and to.stack.count or 0
  count = math.min(count, stack.count, FULL_STACK - there)
  to.stack = { name = stack.name, count = there + count }
  from.stack = count < stack.count and { name = stack.name, count = stack.count - count } or nil
end

---Fills the begun stacks of a range of slots, and then its empty ones.
---@param from PracticeSlot
---@param slots table<integer, PracticeSlot>
---@param first integer
---@param last integer
local function spread(from, slots, first, last)
  for _, wants_empty in ipairs { false, true } do
    for index = first, last, first < last and 1 or -1 do
      if (slots[index].stack == nil) == wants_empty then
        move(from, slots[index], FULL_STACK)
      end
    end
  end
end

---A stack as packets have it.
---@param client Bot
---@param stack PracticeStack?
---@return table
function Slots.encode(client, stack)
  local id = stack and land.id_of(client, "item", stack.name) or -1
  return { present = stack ~= nil, blockId = id, itemId = id, itemCount = stack and stack.count or 0 }
end

---@return table<integer, PracticeSlot>
function Slots:open()
  return self.window == CHEST_WINDOW and self.with_chest or self.own
end

function Slots:send()
  local client, slots, items = self.client, self:open(), {}
  for index = 0, #slots do
    items[index + 1] = Slots.encode(client, slots[index].stack)
  end
  local cursor = Slots.encode(client, self.cursor.stack)
  client:send("window_items", { windowId = self.window, items = items, carriedItem = cursor }, LOOSE)
end

---Takes what it has room for.
---@param from PracticeSlot
function Slots:take(from)
  spread(from, self.own, HOTBAR, LAST_SLOT)
  spread(from, self.own, BACKPACK, HOTBAR - 1)
  self:send()
end

---@return string?
function Slots:name_in_hand()
  local stack = self.own[self.held].stack
  return stack and stack.name
end

function Slots:spend_held()
  move(self.own[self.held], {}, 1)
  self:send()
end

---@param title string|table
---@param kind string|integer
function Slots:open_chest(title, kind)
  self.window = CHEST_WINDOW
  local window = { windowId = CHEST_WINDOW, inventoryType = kind, windowTitle = title, slotCount = CHEST_SLOTS }
  self.client:send("open_window", window, LOOSE)
  self:send()
end

---@param slot PracticeSlot
---@param is_right boolean
function Slots:click(slot, is_right)
  local cursor = self.cursor
  if cursor.stack and slot.stack and cursor.stack.name ~= slot.stack.name then
    cursor.stack, slot.stack = slot.stack, cursor.stack
  elseif cursor.stack then
    move(cursor, slot, is_right and 1 or FULL_STACK)
  elseif slot.stack then
    move(slot, cursor, is_right and (slot.stack.count + 1) // 2 or FULL_STACK)
  end
end

---@param click table
function Slots:clicked(click)
  local slots = self:open()
  -- What is thrown away is gone.
  local slot = click.slot == OUTSIDE and {} or slots[click.slot]
  if not slot then
    return
  elseif click.mode == PLAIN_CLICK then
    self:click(slot, click.mouseButton == 1)
  elseif click.mode == SWAP and self.own[HOTBAR + click.mouseButton] then
    local other = self.own[HOTBAR + click.mouseButton]
    other.stack, slot.stack = slot.stack, other.stack
  elseif click.mode == SHIFT_CLICK and self.window == CHEST_WINDOW then
    local is_in_chest = click.slot < CHEST_SLOTS
    spread(slot, slots, is_in_chest and #slots or 0, is_in_chest and CHEST_SLOTS or CHEST_SLOTS - 1)
  end
end

function Slots:listen()
  local client = self.client
  client:on("held_item_slot", function(held)
    self.held = HOTBAR + held.slotId % 9
  end)
  client:on("window_click", function(click)
    if click.windowId == self.window then
      self:clicked(click)
      if client:has("transaction") then
        client:send("transaction", { windowId = click.windowId, action = click.action, accepted = true })
      end
      self:send()
    end
  end)
  client:on("close_window", function()
    self.window = OWN_WINDOW
    self:take(self.cursor)
  end)
  -- A bot asks for its statistics to learn that its clicks have been handled.
  client:on("client_command", function()
    client:send("statistics", {}, LOOSE)
  end)
end

---@param client Bot
---@return PracticeSlots
function Slots.new(client)
  local own, with_chest = {}, {}
  for index = 0, LAST_SLOT do
    own[index] = {}
  end
  for index = 0, CHEST_SLOTS + LAST_SLOT - BACKPACK do
    with_chest[index] = index < CHEST_SLOTS and {} or own[index - CHEST_SLOTS + BACKPACK]
  end
  with_chest[0].stack = { name = "stone_pickaxe", count = 1 }
  local slots = { client = client, own = own, with_chest = with_chest, cursor = {}, window = OWN_WINDOW, held = HOTBAR }
  setmetatable(slots, Slots):listen()
  return slots
end

return Slots
