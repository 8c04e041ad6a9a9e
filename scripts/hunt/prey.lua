-- Where the hunter hunts, and what.

local Hunter = require("hunt.hunter")
local Settings = require("hunt.settings")

---@class Hunt.Prey
---@field package hunter Hunt.Hunter
---@field package progress Hunt.Progress
---@field package company Hunt.Company
---@field package moves integer how often it has found a ground empty
---@field package searched number seconds of searching since it last had prey
local Prey = {}
Prey.__index = Prey

-- With no rule for a monster, it is fought if it has up to this many times the bot's health and up to this many levels
-- more. Some servers' levels run high, so one with no more health than the bot is fought at any level.
local MOST_HEALTH = 1.5
local MOST_LEVELS_ABOVE = 2
local LEVELS_UNTIL_NEXT_TRY = 2
-- A follower fights only this near to its leader.
local ASSIST_RADIUS = 4
-- A chase may lead this far out of the ground before the hunter turns back.
local LEEWAY = 6
-- After this long without prey, the next ground of the same level has its turn.
local EMPTY_AFTER = 20
local SEARCH_PAUSE = 0.3

---@param hunter Hunt.Hunter
---@param progress Hunt.Progress
---@param company Hunt.Company
---@return Hunt.Prey
function Prey.new(hunter, progress, company)
  return setmetatable({ hunter = hunter, progress = progress, company = company, moves = 0, searched = 0 }, Prey)
end

---@package
---@return Hunt.Ground? ground whose turn it is, among those of the highest level that the bot has reached
function Prey:own_ground()
  local best = {}
  local best_level = 0
  for _, ground in ipairs(self.hunter.settings.grounds) do
    local level = ground.level or 0
    if level >= best_level and level <= self.progress:level() then
      if level > best_level then
        best = {}
        best_level = level
      end
      best[#best + 1] = ground
    end
  end
  return best[1] and best[self.moves % #best + 1]
end

---@package
---@return Hunt.Place|Position centre, number radius
function Prey:ground()
  local leader = self.company:leader()
  local own = self:own_ground()
  if leader then
    return leader, ASSIST_RADIUS
  end
  return own or self.progress.record.home, own and own.radius or self.hunter.settings.radius
end

---@package
---@param ground Hunt.Ground?
---@param monster Entity
---@return string? rule
function Prey:rule_in(ground, monster)
  local settings = self.hunter.settings
  local rule = ground and ground.monsters and Settings.rule_for(ground.monsters, monster.name)
    or Settings.rule_for(settings.monsters, monster.name)
  if rule or not settings.monster then
    return rule
  end
  return Settings.is_named(monster.name, settings.monster) and "attack" or "ignore"
end

---@param monster Entity
---@return string? rule `attack`, `ignore` or `avoid`, if the settings say
function Prey:rule_for(monster)
  return self:rule_in(self:own_ground(), monster)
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
  local hunter = self.hunter
  local me = self.hunter.bot:self()
  if hunter.settings.leader and not hunter.settings.assist then
    return nil
  end
  local centre, radius = self:ground()
  local ground = self:own_ground()
  for _, monster in ipairs(hunter.bot:entities { kind = "monster" }) do
    if Hunter.distance(monster, centre) <= radius and not hunter:shuns(monster.id) then
      local rule = self:rule_in(ground, monster)
      if rule == "attack" or (not rule and self:can_beat(monster, me)) then
        self.searched = 0
        return monster
      end
    end
  end
  return nil
end

---@return boolean is_busy
function Prey:go_to_ground()
  local hunter = self.hunter
  local bot = self.hunter.bot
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
  local hunter = self.hunter
  local bot = self.hunter.bot
  if self.company:leader() then
    hunter.doing = "beside its leader"
    bot:sleep(SEARCH_PAUSE)
  else
    hunter:begin("hunting")
    local centre, radius = self:ground()
    local reach = math.floor(radius)
    local began = bot:now()
    local spot = { x = centre.x + math.random(-reach, reach), y = centre.y + math.random(-reach, reach) }
    hunter:try_until(function()
      return hunter:attacker() or self:choose() or self.company:leader()
    end, bot.walk_to, spot, { distance = 1, timeout = 10 + radius * 2 })
    bot:sleep(SEARCH_PAUSE)
    self.searched = self.searched + bot:now() - began
    if self.searched > EMPTY_AFTER then
      self.moves = self.moves + 1
      self.searched = 0
    end
  end
end

---@return string why it has had nothing to kill
function Prey:why_none()
  local hunter = self.hunter
  local me = self.hunter.bot:self()
  local centre, radius = self:ground()
  if Hunter.distance(me, centre) > radius + LEEWAY then
    return "it has not reached its ground: " .. (hunter.last_setback or "it was held up")
  end
  local why = "no such monster is within its radius"
  local ground = self:own_ground()
  for _, monster in ipairs(hunter.bot:entities { kind = "monster" }) do
    local rule = self:rule_in(ground, monster)
    if not rule and not self:can_beat(monster, me) then
      why = ("`%s` looks too strong; a rule in `monsters` can say to attack it"):format(monster.name)
    elseif (rule or "attack") == "attack" and hunter.last_setback then
      return hunter.last_setback
    end
  end
  return why
end

return Prey
