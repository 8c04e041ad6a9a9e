-- Staying alive: potions, rest, flight, and the way back from death.

local Hunter = require("hunt.hunter")

---@class Hunt.Care
---@field drinks_until number? when it last finished a potion, and infinite while it drinks
---@field package hunter Hunt.Hunter
---@field package progress Hunt.Progress
---@field package bag Hunt.Bag
---@field package prey Hunt.Prey
---@field package skills Hunt.Skills
local Care = {}
Care.__index = Care

-- Potions take a while to work.
local DRINK_PAUSE = 2
-- Hunger, a heavy load or poison can stop the body from mending.
local REST_PATIENCE = 70
local PAUSE_AFTER_VAIN_REST = 120
-- A new Lineage character takes a quarter of an hour to mend whole.
local LONG_REST = 120
local HEALING_DELAY = 1
local PAUSE_AFTER_VAIN_VISIT = 600
-- What follows the bot through a whole flight has to be fought.
local FLIGHT_STEPS = 14
local FLIGHT_SECONDS = 12
local PAUSE_AFTER_FLIGHT = 20

---@param hunter Hunt.Hunter
---@param progress Hunt.Progress
---@param bag Hunt.Bag
---@param prey Hunt.Prey
---@param skills Hunt.Skills
---@return Hunt.Care
function Care.new(hunter, progress, bag, prey, skills)
  local fields = { hunter = hunter, progress = progress, bag = bag, prey = prey, skills = skills }
  local self = setmetatable(fields, Care)
  local bot = hunter.bot
  local settings = hunter.settings
  bot:every(0.25, function()
    local me = bot:self()
    if not me.dead and Hunter.share(me.health, me.max_health) <= settings.drink_below then
      self:drink(settings.potion)
    end
    if not me.dead and settings.mana_potion and Hunter.share(me.mana, me.max_mana) <= settings.drink_mana_below then
      self:drink(settings.mana_potion)
    end
  end)
  bot:on_event("death", function()
    local killer = bot:nearest { kind = "monster", attacking = true }
    hunter:log("was killed%s", killer and " by " .. killer.name or "")
    if killer then
      prey:lost_to(killer)
    end
  end)
  return self
end

---@package
---@param potion string
function Care:drink(potion)
  local hunter = self.hunter
  if not hunter:shuns(potion) and self.bag:count(potion) > 0 then
    hunter:shun(potion, DRINK_PAUSE)
    self.drinks_until = math.huge
    if hunter:try(hunter.bot.use_item, potion) then
      hunter.bot:count("potions")
    end
    self.drinks_until = hunter.bot:now()
  end
end

---@return boolean is_busy
function Care:come_back_to_life()
  local bot = self.hunter.bot
  if not bot:self().dead then
    return false
  end
  self.hunter:begin("coming back to life")
  self.hunter:try(bot.respawn)
  bot:sleep(1)
  return true
end

---@return Entity? threat what it should run from now
function Care:threat()
  local hunter = self.hunter
  local me = self.hunter.bot:self()
  if not me.in_fight or hunter:shuns(self.flee) then
    return nil
  end
  local is_losing = Hunter.share(me.health, me.max_health) < hunter.settings.flee_below
  return hunter.bot:nearest {
    kind = "monster", attacking = true,
    where = function(monster) return is_losing or self.prey:rule_for(monster) == "avoid" end,
  }
end

---@param from number
---@param to number
---@return integer
local function sign(from, to)
  return to > from and 1 or to < from and -1 or math.random(-1, 1)
end

---@return boolean is_busy
function Care:flee()
  local hunter = self.hunter
  local bot = self.hunter.bot
  local threat = self:threat()
  if not threat then
    return false
  end
  hunter:begin("fleeing from %s", threat.name)
  bot:count("flights")
  local escape = hunter.settings.escape
  local me = bot:self()
  if not (escape and self.bag:count(escape) > 0 and hunter:try(bot.use_item, escape)) then
    local away = { x = me.x + sign(threat.x, me.x) * FLIGHT_STEPS, y = me.y + sign(threat.y, me.y) * FLIGHT_STEPS }
    hunter:try(bot.walk_to, away, { distance = 4, timeout = FLIGHT_SECONDS })
  end
  hunter:shun(self.flee, PAUSE_AFTER_FLIGHT)
  return true
end

---Has an NPC heal it, which is much quicker than resting.
---@return boolean is_busy
function Care:visit_healer()
  local hunter = self.hunter
  local bot = self.hunter.bot
  local healer = self.hunter.settings.healer
  if not healer or hunter:shuns(healer) then
    return false
  end
  local before = bot:self()
  local began = bot:now()
  local is_hurt = Hunter.share(before.health, before.max_health) < hunter.settings.rest_below
  if not is_hurt or Hunter.distance(before, healer) == math.huge then
    return false
  end
  hunter:begin("going to %s to be healed", healer.npc)
  local has_arrived, setback = hunter:travel_to_npc(healer)
  if Hunter.was_interrupted(setback) then
    return true
  end
  local npc = has_arrived and bot:nearest { kind = "npc", name = healer.npc }
  if npc and hunter:talk(npc, healer.choice) then
    bot:sleep(HEALING_DELAY)
  end
  local me = bot:self()
  if Hunter.share(me.health, me.max_health) >= hunter.settings.rest_until then
    bot:count("healings")
    self.progress:excuse(began)
  else
    hunter:log("was not healed by %s", healer.npc)
    hunter:shun(healer, PAUSE_AFTER_VAIN_VISIT)
  end
  return true
end

---Stands until health and mana are back, it is attacked, or resting proves of no use.
---@return boolean is_busy
function Care:rest()
  local hunter = self.hunter
  local bot = self.hunter.bot
  local settings = self.hunter.settings
  ---@return number health, number mana which counts as full if the bot does not rest for it
  local function shares()
    local me = bot:self()
    local mana = settings.rest_mana_below > 0 and Hunter.share(me.mana, me.max_mana) or 1
    return Hunter.share(me.health, me.max_health), mana
  end
  local health, mana = shares()
  if (health >= settings.rest_below and mana >= settings.rest_mana_below) or hunter:shuns(self.rest) then
    return false
  end
  hunter:begin("resting")
  local best = health + mana
  local last_gain = bot:now()
  local began = bot:now()
  while math.min(health, mana) < settings.rest_until and not (bot:self().dead or hunter:attacker()) do
    if not self.skills:support() then
      bot:sleep(0.5)
    end
    health, mana = shares()
    if bot:now() - began > LONG_REST and health >= settings.rest_below and mana >= settings.rest_mana_below then
      break
    elseif health + mana > best then
      self.progress:excuse(last_gain)
      best = health + mana
      last_gain = bot:now()
    elseif bot:now() - last_gain > REST_PATIENCE then
      hunter:log("resting does not help, with %.0f%% of a full load", (bot:self().weight or 0) * 100)
      hunter:shun(self.rest, PAUSE_AFTER_VAIN_REST)
      break
    end
  end
  return true
end

return Care
