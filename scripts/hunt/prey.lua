-- Where the hunter hunts, and what.

local Hunter = require("hunt.hunter")
local Settings = require("hunt.settings")

---@class Hunt.Prey
---@field package hunter Hunt.Hunter
---@field package progress Hunt.Progress
---@field package company Hunt.Company
local Prey = {}
Prey.__index = Prey

-- With no rule for a monster, it is fought if it has up to this many times the bot's health and up to this many levels
-- more. Some servers' levels run high, so one with no more health than the bot is fought at any level.
local MOST_HEALTH, MOST_LEVELS_ABOVE = 1.5, 2
local LEVELS_UNTIL_NEXT_TRY = 2
-- A follower fights only this near to its leader.
local ASSIST_RADIUS = 4
-- A chase may lead this far out of the ground before the hunter turns back.
local LEEWAY = 6

---@param hunter Hunt.Hunter
---@param progress Hunt.Progress
---@param company Hunt.Company
---@return Hunt.Prey
function Prey.new(hunter, progress, company)
  return setmetatable({ hunter = hunter, progress = progress, company = company }, Prey)
end

---@package
---@return Hunt.Place|Position centre, number radius
function Prey:ground()
  local settings, me, leader = self.hunter.settings, self.hunter.bot:self(), self.company:leader()
  if leader then
    return leader, ASSIST_RADIUS
  end
  local best
  for _, ground in ipairs(settings.grounds) do
    local level = ground.level or 0
    best = level <= (me.level or 1) and (not best or level >= (best.level or 0)) and ground or best
  end
  return best or self.progress.record.home, best and best.radius or settings.radius
end

---@param monster Entity
---@return string? rule `attack`, `ignore` or `avoid`, if the settings say
function Prey:rule_for(monster)
  local settings = self.hunter.settings
  local rule = Settings.rule_for(settings.monsters, monster.name)
  if rule or not settings.monster then
    return rule
  end
  return Settings.is_named(monster.name, settings.monster) and "attack" or "ignore"
end

---@package
---@param monster Entity
---@param me Status
---@return boolean
function Prey:can_beat(monster, me)
  local is_of_its_level = (monster.raw.level or 0) <= (me.level or 1) + MOST_LEVELS_ABOVE
  if (me.level or 1) < (self.progress.record.too_strong[monster.name] or 0) then
    return false
  elseif monster.raw.max_health and me.max_health then
    return monster.raw.max_health <= me.max_health * (is_of_its_level and MOST_HEALTH or 1)
  end
  return is_of_its_level
end

---Leaves a kind of monster that has killed the bot alone until the bot has grown, unless a rule says to attack it.
---@param monster Entity
function Prey:lost_to(monster)
  self.progress.record.too_strong[monster.name] = (self.hunter.bot:self().level or 1) + LEVELS_UNTIL_NEXT_TRY
end

---@return Entity? prey the nearest monster in its ground that it is to attack
function Prey:choose()
  local hunter, me = self.hunter, self.hunter.bot:self()
  if hunter.settings.leader and not hunter.settings.assist then
    return nil
  end
  local centre, radius = self:ground()
  for _, monster in ipairs(hunter.bot:entities { kind = "monster" }) do
    if Hunter.distance(monster, centre) <= radius and not hunter:shuns(monster.id) then
      local rule = self:rule_for(monster)
      if rule == "attack" or (not rule and self:can_beat(monster, me)) then
        return monster
      end
    end
  end
  return nil
end

---@return boolean is_busy
function Prey:go_to_ground()
  local hunter, bot = self.hunter, self.hunter.bot
  local centre, radius = self:ground()
  if self.company:leader() or Hunter.distance(bot:self(), centre) <= radius + LEEWAY then
    return false
  end
  hunter:begin("going to its ground at %.0f, %.0f", centre.x, centre.y)
  local began = bot:now()
  local has_arrived, setback = hunter:travel(centre, math.max(radius // 2, 1))
  local home = self.progress.record.home
  if has_arrived or Hunter.was_interrupted(setback) then
    self.progress:excuse(began)
  elseif centre == home and setback and setback.cause == "blocked" and home.map ~= bot:self().map then
    -- It was given no ground, so any will do.
    self.progress.record.home = bot:position() or home
  else
    hunter:begin("cannot reach its ground: %s", setback and setback.message)
    bot:sleep(2)
  end
  return true
end

---Walks to some spot of its ground, until there is something to fight.
function Prey:search()
  local hunter, bot = self.hunter, self.hunter.bot
  if self.company:leader() then
    hunter.doing = "beside its leader"
  else
    hunter:begin("hunting")
    local centre, radius = self:ground()
    local reach = math.floor(radius)
    local spot = { x = centre.x + math.random(-reach, reach), y = centre.y + math.random(-reach, reach) }
    hunter:try_until(function()
      return hunter:attacker() or self:choose() or self.company:leader()
    end, bot.walk_to, spot, { distance = 1, timeout = 10 + radius * 2 })
  end
  bot:sleep(0.3)
end

---@return string why it has had nothing to kill
function Prey:why_none()
  local hunter, me = self.hunter, self.hunter.bot:self()
  local centre, radius = self:ground()
  if Hunter.distance(me, centre) > radius + LEEWAY then
    return "it has not reached its ground: " .. (hunter.last_setback or "it was held up")
  end
  local why = "no such monster is within its radius"
  for _, monster in ipairs(hunter.bot:entities { kind = "monster" }) do
    local rule = self:rule_for(monster)
    if not rule and not self:can_beat(monster, me) then
      why = ("`%s` looks too strong; a rule in `monsters` can say to attack it"):format(monster.name)
    elseif (rule or "attack") == "attack" and hunter.last_setback then
      return hunter.last_setback
    end
  end
  return why
end

return Prey
