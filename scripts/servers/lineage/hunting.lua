-- Goblins that hit back, their loot, potions and a shopkeeper. Each player has its own, so no one else is told.

local village = require("lineage.village")

local LOOSE = { loose = true }
local SWINGS, DIES, PICKS_UP = 1, 8, 15
local NOTHING_HAPPENED, NOT_ENOUGH_ADENA = 79, 189
local ADENA = { name = "$4", icon = 5, use_type = 255 }
local POTION = { name = "Healing Potion", icon = 80, use_type = 0, price = 10, heals = 20 }
local SHOP = { object_id = village.new_id(), name = "Shopkeeper", x = 32689, y = 32862, gfx = 118 }
local LAIRS = { { 32694, 32865 }, { 32693, 32867 } }
local GOBLIN_HP, GOBLIN_BLOW, PLAYER_BLOW, REWARD, RESPAWN_SECONDS = 20, 12, 10, 30, 2

local hunting = {}

---@class Hunt
---@field client Bot
---@field me table
---@field things table<integer, table> the shopkeeper, goblins and loot, by id
local Hunt = {}
Hunt.__index = Hunt

---@param id integer
---@param reach integer
---@return table? thing
function Hunt:near(id, reach)
  local thing, me = self.things[id], self.me
  return thing and me.hp > 0 and math.max(math.abs(thing.x - me.x), math.abs(thing.y - me.y)) <= reach and thing or nil
end

---@param thing table
function Hunt:show(thing)
  thing.object_id = thing.object_id or village.new_id()
  self.things[thing.object_id] = thing
  self.client:send("S_CHARPACK", thing, LOOSE)
end

---@param thing table
function Hunt:remove(thing)
  self.things[thing.object_id] = nil
  self.client:send("S_REMOVE_OBJECT", thing, LOOSE)
end

---@param x integer
---@param y integer
function Hunt:spawn(x, y)
  self:show({ name = "Goblin", x = x, y = y, gfx = 1022, level = 2, amount = 5, lawful = -3, hp = GOBLIN_HP })
end

---@param kind table
---@param count integer
---@return table fields
local function stack(kind, count)
  local name = count > 1 and ("%s (%d)"):format(kind.name, count) or kind.name
  return { item_id = kind.icon, name = name, count = count, icon = kind.icon, use_type = kind.use_type }
end

---@param kind table
---@param change integer
function Hunt:give(kind, change)
  local had = self.me.bag[kind]
  self.me.bag[kind] = had + change
  local packet = had == 0 and "S_ADDITEM" or had + change == 0 and "S_DELETEINVENTORYITEM" or "S_ITEMSTATUS"
  self.client:send(packet, stack(kind, had + change), LOOSE)
end

---@param change integer
function Hunt:heal(change)
  local client, me = self.client, self.me
  me.hp = math.max(0, math.min(me.hp + change, me.max_hp))
  client:send(me.hp > 0 and "S_HPUPDATE" or "S_OWNCHARSTATUS", me, LOOSE)
  if me.hp == 0 then
    client:send("S_DOACTIONGFX", { object_id = me.object_id, action = DIES })
  end
end

---@param action integer
---@param attacker table
---@param target_id integer
---@param damage integer
function Hunt:show_blow(action, attacker, target_id, damage)
  local blow = { action = action, attacker_id = attacker.object_id, target_id = target_id, damage = damage }
  self.client:send("S_ATTACKPACKET", blow, LOOSE)
end

---The answers, by the packet that asks.
local answers = {}

---@param self Hunt
---@param request table
function answers.C_ATTACK(self, request)
  local goblin = self:near(request.target_id, 2)
  local is_hit = goblin and (goblin.hp or 0) > 0
  self:show_blow(SWINGS, self.me, request.target_id, is_hit and PLAYER_BLOW or 0)
  if not goblin or not is_hit then
    return
  end
  goblin.hp = goblin.hp - PLAYER_BLOW
  if goblin.hp > 0 then
    self:show_blow(SWINGS, goblin, self.me.object_id, GOBLIN_BLOW)
    self:heal(-GOBLIN_BLOW)
    return
  end
  goblin.pose = DIES
  self.client:send("S_DOACTIONGFX", { object_id = goblin.object_id, action = DIES })
  self:show({ name = stack(ADENA, REWARD).name, x = goblin.x, y = goblin.y, amount = REWARD, is_loot = true })
  self.client:sleep(RESPAWN_SECONDS)
  self:remove(goblin)
  self:spawn(goblin.x, goblin.y)
end

---@param self Hunt
---@param request table
function answers.C_PICKUPITEM(self, request)
  local loot = self:near(request.object_id, 3)
  if loot and loot.is_loot then
    self:remove(loot)
    self:give(ADENA, loot.amount)
    self:show_blow(PICKS_UP, self.me, loot.object_id, 0)
  end
end

---@param self Hunt
---@param request table
function answers.C_USEITEM(self, request)
  if request.item_id == POTION.icon and self.me.bag[POTION] > 0 and self.me.hp > 0 then
    self:heal(POTION.heals)
    self:give(POTION, -1)
  else
    self.client:send("S_SERVERMSG", { message_id = NOTHING_HAPPENED })
  end
end

---@param self Hunt
---@param request table
function answers.C_NPCTALK(self, request)
  if request.object_id == SHOP.object_id then
    self.client:send("S_SHOWHTML", { object_id = SHOP.object_id, page = "shopkeeper" })
  end
end

---@param self Hunt
---@param request table
function answers.C_NPCACTION(self, request)
  if request.object_id == SHOP.object_id and request.action == "buy" then
    self.client:send("S_SHOWSHOPBUYLIST", { object_id = SHOP.object_id, items = { POTION } }, LOOSE)
  end
end

---@param self Hunt
---@param request table
function answers.C_RESULT(self, request)
  local order = request.orders[1]
  if self:near(request.object_id, 3) ~= SHOP or request.kind ~= "buy" or not order or order.count == 0 then
    return
  elseif order.count * POTION.price > self.me.bag[ADENA] then
    self.client:send("S_SERVERMSG", { message_id = NOT_ENOUGH_ADENA })
    return
  end
  self:give(ADENA, -order.count * POTION.price)
  self:give(POTION, order.count)
end

---@param self Hunt
function answers.C_RESTART(self)
  if self.me.hp == 0 then
    self.me.hp = self.me.max_hp
    village.place(self.client, self.me, true)
    for _, thing in pairs(self.things) do
      self:show(thing)
    end
  end
end

---@param client Bot
---@param me table
function hunting.begin(client, me)
  local hunt, items = setmetatable({ client = client, me = me, things = {} }, Hunt), {}
  me.bag = me.bag or { [ADENA] = 0, [POTION] = 2 }
  for kind, count in pairs(me.bag) do
    items[#items + 1] = count > 0 and stack(kind, count) or nil
  end
  client:send("S_INVLIST", { items = items }, LOOSE)
  hunt:show(SHOP)
  for _, lair in ipairs(LAIRS) do
    hunt:spawn(lair[1], lair[2])
  end
  for packet, answer in pairs(answers) do
    client:on(packet, function(request)
      answer(hunt, request)
    end)
  end
end

return hunting
