-- Digging, drops, building and a chest. Each player has a world of its own, and is believed about reach and time.
local land = require "minecraft.land"
local Slots = require "minecraft.slots"

local CHEST = { x = 11, y = 64, z = 8 }
local DROPS = { grass_block = "dirt", stone = "cobblestone", oak_leaves = false }
local UNBREAKABLE = { air = true, bedrock = true, chest = true }
local PLACEABLE = { dirt = true, cobblestone = true, oak_log = true }
local FACES = { [0] = { 0, -1, 0 }, { 0, 1, 0 }, { 0, 0, -1 }, { 0, 0, 1 }, { -1, 0, 0 }, { 1, 0, 0 } }
local START_DIGGING, FINISH_DIGGING = 0, 2
local FIRST_DROP_ID = 1 << 30
local PICK_UP_EVERY = 0.25
local V1_9, V1_10, V1_13, V1_14, V1_17, V1_19_3 = 107, 210, 393, 477, 755, 761
local LOOSE = { loose = true }

---@class PracticeWorld
---@field client Bot
---@field slots PracticeSlots
---@field changes table<string, string>
---@field drops table<integer, { at: table, stack: PracticeStack? }>
---@field last_drop_id integer
local World = {}
World.__index = World

---@param at table
---@return string
local function key_of(at)
  return ("%d %d %d"):format(at.x, at.y, at.z)
end

---@param at table
---@return string
function World:block(at)
  return self.changes[key_of(at)] or land.block(at.x, at.y, at.z)
end

---@param at table
function World:send_block(at)
  self.client:send("block_change", { location = at, type = land.id_of(self.client, "block", self:block(at)) })
end

---@param at table
---@param name string
function World:set_block(at, name)
  self.changes[key_of(at)] = name
  self:send_block(at)
end

---@param client Bot
---@param stack PracticeStack
---@return table
local function item_metadata(client, stack)
  local number = client.protocol.number
  local key = number >= V1_17 and 8 or number >= V1_14 and 7 or number >= V1_10 and 6 or number >= V1_9 and 5 or 10
  local kind = number >= V1_19_3 and 7 or number >= V1_13 and 6 or 5
  return { { key = key, type = kind, value = Slots.encode(client, stack) } }
end

---@param from table
---@param name string
function World:drop(from, name)
  local client, number = self.client, self.client.protocol.number
  local at = { x = from.x + 0.5, y = from.y, z = from.z + 0.5 }
  while at.y > 0 and self:block { x = from.x, y = at.y - 1, z = from.z } == "air" do
    at.y = at.y - 1
  end
  local id, stack = self.last_drop_id + 1, { name = name, count = 1 }
  self.last_drop_id = id
  self.drops[id] = { at = at, stack = stack }
  -- Before 1.14 objects have numbers of their own, and 1.8 counts in 32nds of a block.
  local kind, unit = number >= V1_14 and land.id_of(client, "entity", "item") or 2, number >= V1_9 and 1 or 32
  client:send("spawn_entity", { entityId = id, type = kind, x = at.x * unit, y = at.y * unit, z = at.z * unit }, LOOSE)
  client:send("entity_metadata", { entityId = id, metadata = item_metadata(client, stack) }, LOOSE)
end

---@param feet table
function World:pick_up(feet)
  local client = self.client
  for id, drop in pairs(self.drops) do
    local at = drop.at
    if math.max(math.abs(at.x - feet.x), math.abs(at.z - feet.z), math.abs(at.y - feet.y - 0.9)) <= 1.4 then
      self.slots:take(drop)
    end
    if not drop.stack then
      self.drops[id] = nil
      client:send("collect", { collectedEntityId = id, collectorEntityId = client.id, pickupItemCount = 1 }, LOOSE)
      local packet = client:has("entity_destroy") and "entity_destroy" or "destroy_entity"
      client:send(packet, { entityIds = { id }, entityId = id }, LOOSE)
    end
  end
end

---@param dig table
function World:dig(dig)
  local name = self:block(dig.location)
  if UNBREAKABLE[name] and dig.status == START_DIGGING then
    self:send_block(dig.location)
  elseif not UNBREAKABLE[name] and dig.status == FINISH_DIGGING then
    self:set_block(dig.location, "air")
    self.client:count("blocks_dug")
    if DROPS[name] ~= false then
      self:drop(dig.location, DROPS[name] or name)
    end
  end
end

---@param click table
---@param title string|table
function World:use(click, title)
  local on, face, held = click.location, FACES[click.direction], self.slots:name_in_hand()
  if not face then
    return
  elseif self:block(on) == "chest" then
    self.slots:open_chest(title, self.client.protocol.number >= V1_14 and 2 or "minecraft:chest")
    return
  end
  local at = { x = on.x + face[1], y = on.y + face[2], z = on.z + face[3] }
  if held and PLACEABLE[held] and self:block(at) == "air" then
    self:set_block(at, held)
    self.slots:spend_held()
    self.client:count("blocks_placed")
  else
    self:send_block(at)
  end
end

---Gives a player who has been placed its world.
---@param client Bot
---@param feet table
---@param chest_title string|table
local function enter(client, feet, chest_title)
  local fields = { client = client, slots = Slots.new(client), changes = {}, drops = {}, last_drop_id = FIRST_DROP_ID }
  local world = setmetatable(fields, World)
  land.send(client)
  world:set_block(CHEST, "chest")
  client:on({ "position", "position_look" }, function(to)
    feet = to
  end)
  client:every(PICK_UP_EVERY, function()
    world:pick_up(feet)
  end)
  client:on("block_dig", function(dig)
    world:dig(dig)
  end)
  client:on("block_place", function(click)
    world:use(click, chest_title)
  end)
end

return { configure = land.configure, describe = land.describe, enter = enter }
