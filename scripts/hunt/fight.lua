-- One fight, from the first blow to the loot.

local Hunter = require("hunt.hunter")

---@class Hunt.Fight
---@field package hunter Hunt.Hunter
---@field package progress Hunt.Progress
---@field package bag Hunt.Bag
---@field package prey Hunt.Prey
---@field package skills Hunt.Skills
---@field package care Hunt.Care
---@field package enemy Entity? as it was last seen
local Fight = {}
Fight.__index = Fight

local LONGEST_FIGHT = 120
local LONGEST_BLOW = 25
local LONGEST_LOOTING = 15
local MOST_SETBACKS_IN_A_ROW = 2
-- Something that cannot be reached is left alone, but not for long if it can reach the bot.
local SHUN_SECONDS = 60
local SHUN_ATTACKER_SECONDS = 5
-- Some games drop loot a moment after the kill.
local LOOT_RADIUS = 5
local LOOT_DELAY = 0.4
local LEFT_LYING = { ignore = true, drop = true, destroy = true }

---@param hunter Hunt.Hunter
---@param progress Hunt.Progress
---@param bag Hunt.Bag
---@param prey Hunt.Prey
---@param skills Hunt.Skills
---@param care Hunt.Care
---@return Hunt.Fight
function Fight.new(hunter, progress, bag, prey, skills, care)
  local self = setmetatable({
    hunter = hunter, progress = progress, bag = bag, prey = prey, skills = skills, care = care,
  }, Fight)
  -- A game may take the body away between two looks.
  hunter.bot:on_event("vanish", function(entity)
    if self.enemy and self.enemy.id == entity.id then
      self.enemy = entity
    end
  end)
  return self
end

---@package
---@param corpse Entity
function Fight:loot(corpse)
  local hunter = self.hunter
  local bot = self.hunter.bot
  bot:sleep(LOOT_DELAY)
  if corpse.raw.harvestable and hunter.settings.harvest and not hunter:attacker() then
    if hunter:try(bot.gather, corpse.name, 1, { within = 2, timeout = LONGEST_LOOTING }) then
      bot:count("harvests")
    end
  end
  for _, item in ipairs(bot:entities { kind = "item", within = LOOT_RADIUS }) do
    if not LEFT_LYING[self.bag:rule_for(item)] and not hunter:shuns(item.id) and not hunter:attacker() then
      if hunter:try(bot.pick_up, item, { timeout = LONGEST_LOOTING }) then
        bot:count("loot")
      else
        hunter:shun(item.id, SHUN_SECONDS)
      end
    end
  end
end

---Strikes until the enemy is dead, the bot gives up, or something more urgent comes up.
---@package
---@param enemy Entity
function Fight:fight(enemy)
  local hunter = self.hunter
  local bot = self.hunter.bot
  local id = enemy.id
  local deadline = bot:now() + LONGEST_FIGHT
  local blows = 0
  local setbacks = 0
  ---A fight that has begun is finished first, since two half-dead enemies hurt more than one.
  local function is_called_away()
    local attacker = blows == 0 and not bot:nearest { id = id, attacking = true } and hunter:attacker()
    return attacker or self.care:threat()
  end
  hunter.doing = "fighting " .. enemy.name
  self.enemy = enemy
  while setbacks < MOST_SETBACKS_IN_A_ROW and bot:now() < deadline do
    local seen = bot:nearest { id = id }
    enemy = seen or self.enemy or enemy
    if enemy.dead and blows > 0 then
      self.progress:killed()
      hunter:log("killed %s", enemy.name)
      hunter.doing = "hunting"
      self:loot(enemy)
      return
    elseif enemy.dead or not seen or bot:self().dead or is_called_away() then
      return
    end
    if self.skills:support() then
      bot:sleep(0.05)
    elseif self.skills:strike(enemy) then
      blows = blows + 1
      setbacks = 0
    else
      local has_struck, setback = hunter:try_until(is_called_away, bot.attack, id, { timeout = LONGEST_BLOW })
      blows = blows + (has_struck and 1 or 0)
      setbacks = (has_struck or Hunter.was_interrupted(setback)) and 0 or setbacks + 1
    end
  end
  hunter:log("gives up on %s: %s", enemy.name, setbacks > 0 and hunter.last_setback or "it does not die")
  hunter:shun(id, bot:nearest { id = id, attacking = true } and SHUN_ATTACKER_SECONDS or SHUN_SECONDS)
end

---@return boolean is_busy
function Fight:fight_back()
  local attacker = self.hunter:attacker()
  if attacker then
    self:fight(attacker)
  end
  return attacker ~= nil
end

---@return boolean is_busy
function Fight:hunt()
  local prey = self.prey:choose()
  if prey then
    self:fight(prey)
  end
  return prey ~= nil
end

return Fight
