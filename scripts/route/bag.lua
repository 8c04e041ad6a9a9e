-- What the bot carries: what it throws away, and the trip to the bank when it is full.

local Settings = require("route.settings")
local Travel = require("route.travel")

---@class Route.Bag
---@field package hunter Hunt.Hunter
---@field package settings Route.Settings
---@field package progress Route.Progress
---@field package failed_trips integer in a row
local Bag = {}
Bag.__index = Bag

-- The position of an item that is not worn.
local IN_BAG = 63
local FULL_AT_WEIGHT = 0.9
local MOST_FAILED_TRIPS = 3
local PAUSE_AFTER_FAILED_TRIP = 2
local RETRY_DROP_AFTER = 600

---@param hunter Hunt.Hunter
---@param settings Route.Settings
---@param progress Route.Progress
---@return Route.Bag
function Bag.new(hunter, settings, progress)
  return setmetatable({ hunter = hunter, settings = settings, progress = progress, failed_trips = 0 }, Bag)
end

---@return boolean is_busy
function Bag:drop_unwanted()
  local hunter = self.hunter
  for _, item in ipairs(hunter.bot:inventory()) do
    local key = "drop " .. item.id
    local is_unwanted = Settings.lists(self.settings.drop, item.raw.objectGID, item.name)
    if is_unwanted and item.raw.position == IN_BAG and not hunter:shuns(key) then
      local is_dropped, setback = hunter:try(hunter.bot.drop, item)
      if is_dropped then
        hunter:log("dropped %d %s", item.count, item.name)
      else
        hunter:log("keeps %s: %s", item.name, setback.message)
        hunter:shun(key, RETRY_DROP_AFTER)
      end
      return true
    end
  end
  return false
end

---What is worn is never among it.
---@package
---@return Item[] loot all that is meant for the bank
---@return integer count of single items in it
function Bag:loot()
  local settings = self.settings
  local loot = {}
  local count = 0
  for _, item in ipairs(self.hunter.bot:inventory()) do
    local is_kept = item.raw.position ~= IN_BAG
      or Settings.lists(settings.bank.keep, item.raw.objectGID, item.name)
      or Settings.lists({ settings.food }, item.raw.objectGID, item.name)
    if not is_kept then
      loot[#loot + 1] = item
      count = count + item.count
    end
  end
  return loot, count
end

---@package
---@return boolean
function Bag:is_full()
  local bank = self.settings.bank
  local _, count = self:loot()
  local is_heavy = (self.hunter.bot:self().weight or 0) >= (bank.at_weight or FULL_AT_WEIGHT)
  return count > 0 and (is_heavy or count >= (bank.at_items or math.huge))
end

---A stack that the bank does not take, such as a quest's item, does not keep the others out.
---@package
---@param banker Entity
---@return string? problem
function Bag:store(banker)
  local hunter = self.hunter
  local stored = 0
  local problem
  for _, item in ipairs((self:loot())) do
    local is_stored, result = hunter:try(hunter.bot.deposit, banker, item)
    if is_stored then
      stored = stored + result
    else
      problem = result.message
    end
  end
  hunter:try(hunter.bot.close_window)
  hunter:log("stored %d items", stored)
  return self:is_full() and problem or nil
end

---@package
---@return string? problem
function Bag:make_trip()
  local hunter = self.hunter
  local bot = self.hunter.bot
  local bank = self.settings.bank
  local _, setback = Travel.go_to(hunter, self.settings, bank.map)
  if setback then
    return setback.message
  end
  local banker = bot:nearest {
    kind = "npc", where = function(npc) return Settings.lists({ bank.npc }, npc.raw.npcId, npc.name) end,
  }
  if not banker then
    return ("map %s has no NPC `%s`"):format(bank.map, bank.npc)
  end
  hunter:begin("at the bank")
  local reply = type(bank.reply) == "string" and bank.reply or bot:call("name", "reply", bank.reply)
  local is_open, refusal = hunter:talk(banker, reply --[[@as string]])
  if not is_open then
    return refusal.message
  end
  return self:store(banker)
end

---@return boolean is_busy
function Bag:go_to_bank()
  if not (self.settings.bank and self:is_full()) then
    return false
  end
  local hunter = self.hunter
  local bot = self.hunter.bot
  hunter:log("is full, and goes to the bank")
  local began = bot:now()
  local problem = self:make_trip()
  if not problem then
    self.failed_trips = 0
    self.progress:count("bank_trips")
    self.progress:excuse(began)
  elseif not bot:self().in_fight then
    self.failed_trips = self.failed_trips + 1
    if self.failed_trips >= MOST_FAILED_TRIPS then
      error("it is full and cannot use the bank: " .. problem, 0)
    end
    hunter:log("could not use the bank: %s", problem)
    bot:sleep(PAUSE_AFTER_FAILED_TRIP)
  end
  return true
end

return Bag
