-- The trip to town: when it is due, and what is done at each stop.

local Hunter = require("hunt.hunter")
local Skills = require("hunt.skills")

---@class Hunt.Town
---@field package hunter Hunt.Hunter
---@field package progress Hunt.Progress
---@field package bag Hunt.Bag
---@field package care Hunt.Care
---@field package company Hunt.Company
---@field package stops Hunt.Stop[]
---@field package next_stop integer? while it is on a trip
---@field package visits integer of the next stop so far
---@field package pause number from the end of a trip to the next
---@field package refusals table<integer, string> why each item was not taken on this trip
---@field package unwanted table<Hunt.Stop, table<string, boolean>> the names of the items that each stop has refused
---@field package seen_at table<Hunt.Stop, Position> for the stops that were given no place
local Town = {}
Town.__index = Town

-- The pause doubles for as long as trips leave something wanting.
local SHORTEST_PAUSE = 20
local LONGEST_PAUSE = 900
-- Attacks can cut a visit short again and again.
local MOST_VISITS = 30

---@param hunter Hunt.Hunter
---@param progress Hunt.Progress
---@param bag Hunt.Bag
---@param care Hunt.Care
---@param company Hunt.Company
---@return Hunt.Town
function Town.new(hunter, progress, bag, care, company)
  local settings = hunter.settings
  local potions = { item = settings.potion, below = settings.keep, at_once = settings.buy }
  local nearest_shop = { npc = settings.shop, sell = true, buy = { potions } }
  return setmetatable({
    hunter = hunter, progress = progress, bag = bag, care = care, company = company,
    stops = #settings.town > 0 and settings.town or { nearest_shop },
    visits = 0, pause = SHORTEST_PAUSE, refusals = {}, unwanted = {}, seen_at = {},
  }, Town)
end

---@package
---@param level integer?
---@param skill string?
---@return boolean is_wanted the bot has the level, and lacks the skill
function Town:is_ready_for(level, skill)
  local bot = self.hunter.bot
  return (bot:self().level or 1) >= (level or 0) and not (skill and Skills.known(bot, skill))
end

---@package
---@param supply Hunt.Supply
---@return integer missing
function Town:shortfall(supply)
  if not self:is_ready_for(supply.level, supply.teaches) then
    return 0
  end
  local count = self.bag:count(supply.item)
  if supply.at_once then
    return count < supply.below and supply.at_once or 0
  end
  return math.max((supply.count or 1) - count, 0)
end

---Each talk is had once in a character's life, so the store remembers it.
---@package
---@param stop Hunt.Stop
---@return Hunt.Talk? talk, string key
function Town:talk_due_at(stop)
  for _, talk in ipairs(stop.talk or {}) do
    local key = ("%s/%s/%s"):format(stop.npc, talk.level or "", talk.choice or "")
    if self:is_ready_for(talk.level) and not (self.hunter.bot.store.hunt_talks or {})[key] then
      return talk, key
    end
  end
  return nil, ""
end

---@package
---@param stop Hunt.Stop
---@return string? need something to pay for that is worth a trip
function Town:need_at(stop)
  for _, supply in ipairs(stop.buy or {}) do
    if self:shortfall(supply) > 0 and self.bag:count(supply.item) < (supply.below or 1) then
      return "it needs " .. supply.item
    end
  end
  for _, lesson in ipairs(stop.learn or {}) do
    if self:is_ready_for(lesson.level, lesson.skill) and self.progress:allowance() >= (lesson.price or 0) then
      return "it can learn " .. lesson.skill
    end
  end
  return stop.repair and self.bag:worst_durability() < self.hunter.settings.repair_below and "its gear is worn" or nil
end

---@package
---@param stop Hunt.Stop
---@param item Item
---@param fate "sell"|"store"
---@return boolean
function Town:may_take(stop, item, fate)
  return stop[fate] == true and not (self.unwanted[stop] or {})[item.name]
end

---@package
---@param item Item
---@param fate "sell"|"store"
---@return boolean
function Town:has_taker(item, fate)
  for _, stop in ipairs(self.stops) do
    if self:may_take(stop, item, fate) then
      return true
    end
  end
  return false
end

---@package
---@return string? reason for a trip
---@return boolean costs_gold
function Town:reason()
  local settings = self.hunter.settings
  local need
  local loot = 0
  for _, stop in ipairs(self.stops) do
    if self:talk_due_at(stop) then
      return "it is to talk to " .. stop.npc, false
    end
    need = need or self:need_at(stop)
  end
  for _, fate in ipairs { "sell", "store" } do
    for _, item in ipairs(self.bag:marked(fate)) do
      loot = loot + (self:has_taker(item, fate) and 1 or 0)
    end
  end
  if loot >= math.max(settings.town_at_loot, 1) then
    return "its bag is full", false
  elseif loot > 0 and (self.hunter.bot:self().weight or 0) >= settings.town_at_weight then
    return "its load is heavy", false
  end
  return need, true
end

---@package
---@param stop Hunt.Stop
---@return Entity? npc
function Town:npc_of(stop)
  local bot = self.hunter.bot
  local npc = bot:nearest {
    kind = "npc", name = stop.npc, where = function(npc) return stop.npc or npc.raw.sells ~= false end,
  }
  -- The hunt may lead out of its sight.
  if npc then
    self.seen_at[stop] = bot:position() or self.seen_at[stop]
  end
  return npc
end

---@package
---@param stop Hunt.Stop
---@param fate "sell"|"store"
---@return Item[] items that it has for that fate, and that the stop is not known to refuse
function Town:offers_at(stop, fate)
  local offers = {}
  for _, item in ipairs(stop[fate] and self.bag:marked(fate) or {}) do
    if self:may_take(stop, item, fate) then
      offers[#offers + 1] = item
    end
  end
  return offers
end

---@package
---@param stop Hunt.Stop
---@param npc Entity
---@param fate "sell"|"store"
function Town:part_with(stop, npc, fate)
  local hunter = self.hunter
  local bot = self.hunter.bot
  self.unwanted[stop] = self.unwanted[stop] or {}
  for _, item in ipairs(self:offers_at(stop, fate)) do
    local succeeded, result = hunter:try(fate == "sell" and bot.sell or bot.deposit, npc, item, item.count)
    if not succeeded then
      self.refusals[item.id] = result.message
      -- A storage may only be full, but a shop does not change its trade.
      self.unwanted[stop][item.name] = fate == "sell" and result.cause == "denied" or nil
    elseif fate == "sell" then
      bot:count("sales")
      hunter:log("sold %d %s for %d", result.count, result.name, result.gold)
    else
      bot:count("deposits")
      hunter:log("stored %d %s", result, item.name)
    end
  end
end

---Buys as many of the missing as it can afford.
---@package
---@param npc Entity
---@param supply Hunt.Supply
function Town:restock(npc, supply)
  local hunter = self.hunter
  local bot = self.hunter.bot
  local name = supply.item
  local count = math.floor(self:shortfall(supply))
  local had = self.bag:count(name)
  local began = bot:now()
  while count > 0 and self.progress:allowance() > 0 do
    local succeeded, result = hunter:try(bot.buy, npc, name, count, { max_cost = self.progress:allowance() })
    -- A potion that was drunk meanwhile could hide the one that was bought.
    local has_drunk = (self.care.drinks_until or -math.huge) >= began
    if succeeded and self.bag:count(name) <= had and not has_drunk then
      error(("what it bought is not named `%s` in its bag; give a part of both names"):format(name), 0)
    elseif succeeded then
      bot:count("purchases")
      hunter:log("bought %d %s", result.count, result.name)
      break
    end
    -- Only a refusal is sure to have cost nothing.
    count = result.cause == "denied" and count // 2 or 0
    if count == 0 then
      hunter:log("cannot buy %s: %s", name, result.message)
    end
  end
  if supply.teaches and self:is_ready_for(supply.level, supply.teaches) and self.bag:count(name) > 0 then
    local succeeded, setback = hunter:try(bot.use_item, name)
    hunter:log("%s", succeeded and "read " .. name or setback.message)
  end
end

---@package
---@param stop Hunt.Stop
---@param npc Entity
function Town:have_talks(stop, npc)
  local hunter = self.hunter
  local bot = self.hunter.bot
  local talk, key = self:talk_due_at(stop)
  while talk do
    local succeeded, result = hunter:talk(npc, talk.choice)
    if not succeeded then
      hunter:log("cannot talk to %s: %s", npc.name, result.message)
      return
    end
    bot.store.hunt_talks = bot.store.hunt_talks or {}
    bot.store.hunt_talks[key] = true
    talk, key = self:talk_due_at(stop)
  end
end

---@package
---@param stop Hunt.Stop
---@param npc Entity
function Town:deal(stop, npc)
  local hunter = self.hunter
  local bot = self.hunter.bot
  self:have_talks(stop, npc)
  self:part_with(stop, npc, "sell")
  self:part_with(stop, npc, "store")
  if stop.repair and self.bag:worst_durability() < 1 then
    local succeeded, result = hunter:try(bot.repair, npc, { max_cost = self.progress:allowance() })
    bot:count("repairs", succeeded and result or 0)
    hunter:log("%s", succeeded and ("had %d items repaired"):format(result) or result.message)
  end
  for _, lesson in ipairs(stop.learn or {}) do
    if self:is_ready_for(lesson.level, lesson.skill) then
      local succeeded, result = hunter:try(bot.learn, npc, lesson.skill, { max_cost = self.progress:allowance() })
      hunter:log("%s", succeeded and "learnt " .. result.name or result.message)
    end
  end
  for _, supply in ipairs(stop.buy or {}) do
    self:restock(npc, supply)
  end
end

---@package
---@param stop Hunt.Stop
---@return boolean
function Town:has_business_at(stop)
  local has_business = self:need_at(stop) ~= nil
    or self:talk_due_at(stop) ~= nil
    or #self:offers_at(stop, "sell") > 0
    or #self:offers_at(stop, "store") > 0
    or (stop.repair and self.bag:worst_durability() < 0.8)
  for _, supply in ipairs(stop.buy or {}) do
    has_business = has_business or self:shortfall(supply) > 0
  end
  return has_business or false
end

---@package
---@param stop Hunt.Stop
---@return boolean is_over false if the visit was cut short
function Town:visit(stop)
  local hunter = self.hunter
  local bot = self.hunter.bot
  local place = stop.x and stop or (not self:npc_of(stop) and self.seen_at[stop])
  if place then
    hunter:begin("going to %s", stop.npc or "the shop")
    local began = bot:now()
    local has_arrived, setback = hunter:travel_to_npc(place)
    if has_arrived then
      self.progress:excuse(began)
    elseif Hunter.was_interrupted(setback) then
      return false
    elseif setback then
      hunter:log("cannot reach %s: %s", stop.npc or "the shop", setback.message)
      return true
    end
  end
  if place and not self:npc_of(stop) then
    -- Who is in a room is told a moment after its door.
    bot:sleep(1)
  end
  local npc = self:npc_of(stop)
  if npc then
    hunter:begin("dealing with %s", npc.name)
    self:deal(stop, npc)
  elseif stop.npc then
    hunter:log("sees no NPC called `%s`", stop.npc)
  end
  return true
end

---@package
function Town:end_trip()
  self.next_stop = nil
  -- A call that came during the trip has been answered by it.
  self.company:take_call_to_town()
  -- What no stop would take must not send it back to town.
  for _, fate in ipairs { "sell", "store" } do
    for _, item in ipairs(self.bag:marked(fate)) do
      if self.refusals[item.id] then
        self.hunter:log("keeps %s: %s", item.name, self.refusals[item.id])
        self.bag:put_off(fate, item)
      end
    end
  end
  self.pause = self:reason() and math.min(self.pause * 2, LONGEST_PAUSE) or SHORTEST_PAUSE
  self.hunter:shun(self, self.pause)
  self.hunter.bot:count("town_trips")
end

---@package
---@param reason string
function Town:begin_trip(reason)
  self.hunter:log("goes to town, since %s", reason)
  self.next_stop = 1
  self.visits = 0
  self.refusals = {}
end

---@package
function Town:begin_trip_if_due()
  for _, stop in ipairs(self.stops) do
    if not stop.x and not self.seen_at[stop] then
      self:npc_of(stop)
    end
  end
  if self.hunter:shuns(self) or not (self.stops[1].x or next(self.seen_at)) then
    return
  elseif self.company:take_call_to_town() then
    self:begin_trip("its party does")
    return
  end
  local reason, costs_gold = self:reason()
  if reason and (not costs_gold or self.progress:allowance() > 0 or #self.bag:marked("sell") > 0) then
    self.company:call_to_town()
    self:begin_trip(reason)
  end
end

---Goes on with a trip, or begins one that is due. Each call visits one stop.
---@return boolean is_busy
function Town:run_errand()
  if not self.next_stop then
    self:begin_trip_if_due()
  end
  if not self.next_stop then
    return false
  end
  local stop = self.stops[self.next_stop]
  self.visits = self.visits + 1
  if not stop then
    self:end_trip()
  elseif not self:has_business_at(stop) or self:visit(stop) or self.visits >= MOST_VISITS then
    self.next_stop = self.next_stop + 1
    self.visits = 0
  end
  return true
end

return Town
