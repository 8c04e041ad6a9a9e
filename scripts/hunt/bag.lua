-- What the hunter carries: its gear, and what the item rules make of the rest.

local Settings = require("hunt.settings")

---@alias Hunt.Fate "sell"|"store"|"drop"|"destroy"

---@class Hunt.Bag
---@field package hunter Hunt.Hunter
---@field package fates table<string, boolean> those that some rule gives
---@field package tried table<integer, integer> the level at which each item was last put on, or refused
local Bag = {}
Bag.__index = Bag

local PLACES = { ring = 2, bracelet = 2 }
-- A light burns down while it is worn, and cannot be mended.
local BURNS_DOWN = { torch = true }
local RETRY_AFTER = 600

---@param hunter Hunt.Hunter
---@return Hunt.Bag
function Bag.new(hunter)
  local fates = {}
  for _, fate in pairs(hunter.settings.items) do
    fates[fate] = true
  end
  return setmetatable({ hunter = hunter, fates = fates, tried = {} }, Bag)
end

---@return Item[] loose all that is not worn
function Bag:loose()
  local loose = {}
  for _, item in ipairs(self.hunter.bot:inventory()) do
    if not item.raw.equipped then
      loose[#loose + 1] = item
    end
  end
  return loose
end

---@param name string any part of it
---@return integer count worn ones included
function Bag:count(name)
  local count = 0
  for _, items in ipairs { self:loose(), self.hunter.bot:equipment() } do
    for _, item in ipairs(items) do
      count = count + (Settings.is_named(item.name, name) and item.count or 0)
    end
  end
  return count
end

---@package
---@param item Item|Entity
---@return boolean
function Bag:is_supply(item)
  local settings = self.hunter.settings
  local names = { settings.potion }
  names[#names + 1] = settings.mana_potion
  names[#names + 1] = settings.escape
  for _, stop in ipairs(settings.town) do
    for _, supply in ipairs(stop.buy or {}) do
      names[#names + 1] = supply.item
    end
  end
  for _, name in ipairs(names) do
    if Settings.is_named(item.name, name) then
      return true
    end
  end
  return false
end

---The rule for an item in the bag or on the ground. A wildcard never takes what the hunt itself needs.
---@param item Item|Entity
---@return string? rule
function Bag:rule_for(item)
  local rule, pattern = Settings.rule_for(self.hunter.settings.items, item.name)
  if not (pattern and pattern:find("*", 1, true)) then
    return rule
  end
  -- In Lineage the gold is an item like any other. In Mir 2 it is one while it lies on the ground.
  local is_gold = item.raw.money or item.raw.Gold
  return not (is_gold or self:is_supply(item)) and rule or nil
end

---The loose items that a rule gives that fate.
---@param fate Hunt.Fate
---@return Item[]
function Bag:marked(fate)
  if not self.fates[fate] then
    return {}
  end
  local marked = {}
  for _, item in ipairs(self:loose()) do
    if self:rule_for(item) == fate and not self.hunter:shuns(fate .. item.id) then
      marked[#marked + 1] = item
    end
  end
  return marked
end

---Does not offer an item for that fate again for a while.
---@param fate Hunt.Fate
---@param item Item
function Bag:put_off(fate, item)
  self.hunter:shun(fate .. item.id, RETRY_AFTER)
end

---Gets rid of one item that it was told to drop or to destroy.
---@return boolean is_busy
function Bag:drop_unwanted()
  local hunter = self.hunter
  for fate, done in pairs { drop = "dropped", destroy = "destroyed" } do
    local item = self:marked(fate)[1]
    if item then
      self:put_off(fate, item)
      local is_gone, setback = hunter:try(hunter.bot[fate], item)
      hunter:log("%s %s", is_gone and done or setback.message .. "; it keeps", item.name)
      return true
    end
  end
  return false
end

---@param item Item
---@param worn Item[]
---@return boolean
local function is_improvement(item, worn)
  local raw = item.raw
  local rivals = 0
  local is_better = false
  if not raw.slot or BURNS_DOWN[raw.slot] or raw.wearable == false or raw.cursed or raw.durability == 0 then
    return false
  end
  -- A bow needs arrows, so going from a blade to a bow or back is the player's choice.
  local is_ranged = (raw.range or 1) > 2
  local wields_ranged = false
  for _, rival in ipairs(worn) do
    if rival.raw.slot == raw.slot then
      rivals = rivals + 1
      is_better = is_better or (raw.power or 0) > (rival.raw.power or 0) or rival.raw.durability == 0
      wields_ranged = (rival.raw.range or 1) > 2
    end
  end
  return is_ranged == wields_ranged and (is_better or rivals < (PLACES[raw.slot] or 1))
end

---Puts on one item that is better than what it wears.
---@return boolean is_busy
function Bag:wear_best()
  local hunter = self.hunter
  local bot = self.hunter.bot
  if not hunter.settings.wear_best then
    return false
  end
  local level = bot:self().level or 0
  local worn = bot:equipment()
  local best
  for _, item in ipairs(self:loose()) do
    local is_best = not best or (item.raw.power or 0) > (best.raw.power or 0)
    if is_best and self.tried[item.id] ~= level and is_improvement(item, worn) then
      best = item
    end
  end
  if not best then
    return false
  end
  self.tried[best.id] = level
  if hunter:try(bot.equip, best) then
    hunter:log("wears %s", best.name)
  end
  return true
end

---@return number durability of the most worn-out piece of its gear, from 0 to 1
function Bag:worst_durability()
  local worst = 1
  for _, item in ipairs(self.hunter.bot:equipment()) do
    worst = math.min(worst, not BURNS_DOWN[item.raw.slot] and item.raw.durability or 1)
  end
  return worst
end

return Bag
