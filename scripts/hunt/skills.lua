-- The hunter's skills, each used when the conditions of its rule hold. Earlier rules come first.

local Hunter = require("hunt.hunter")
local Settings = require("hunt.settings")

---@class Hunt.Skills
---@field package hunter Hunt.Hunter
---@field package company Hunt.Company
local Skills = {}
Skills.__index = Skills

local PAUSE_AFTER_SETBACK = 5
local CAST_PATIENCE = 15

---@param hunter Hunt.Hunter
---@param company Hunt.Company
---@return Hunt.Skills
function Skills.new(hunter, company)
  return setmetatable({ hunter = hunter, company = company }, Skills)
end

---The skill of that very name, or else the first whose name holds it.
---@param bot Bot
---@param name string
---@return Skill?
function Skills.known(bot, name)
  local found
  for _, skill in ipairs(bot:skills()) do
    if skill.name:lower() == name:lower() then
      return skill
    end
    found = found or (Settings.is_named(skill.name, name) and skill or nil)
  end
  return found
end

---@param me Status
---@param name string?
---@return boolean
local function has_effect(me, name)
  for _, effect in ipairs(me.effects) do
    if name and effect:lower() == name:lower() then
      return true
    end
  end
  return false
end

---@package
---@param rule Hunt.SkillRule
---@param health number? the target's, from 0 to 1
---@return Skill? skill if it is to be used now
function Skills:due(rule, health)
  local me = self.hunter.bot:self()
  local holds = not self.hunter:shuns(rule)
    and (not rule.health_below or (health or 1) < rule.health_below)
    and Hunter.share(me.mana, me.max_mana) >= (rule.mana_above or 0)
    and not has_effect(me, rule.unless_effect)
  local skill = holds and Skills.known(self.hunter.bot, rule.name) or nil
  return skill and (skill.mana or 0) <= (me.mana or math.huge) and skill or nil
end

---@package
---@param rule Hunt.SkillRule
---@param skill Skill
---@param target Entity?
---@return boolean succeeded
function Skills:cast(rule, skill, target)
  local hunter = self.hunter
  local succeeded, setback = hunter:try(hunter.bot.cast, skill, target, { timeout = CAST_PATIENCE })
  if succeeded then
    hunter.bot:count(rule.on == "leader" and "casts_on_leader" or "casts")
    hunter:shun(rule, rule.every or 0)
  elseif setback.cause ~= "gone" and not Hunter.was_interrupted(setback) then
    hunter:shun(rule, PAUSE_AFTER_SETBACK)
  end
  return succeeded
end

---Uses one skill on the bot itself or on its leader, if one is due.
---@return boolean is_busy
function Skills:support()
  for _, rule in ipairs(self.hunter.settings.skills) do
    local skill, target
    if rule.on == "self" then
      local me = self.hunter.bot:self()
      skill = self:due(rule, Hunter.share(me.health, me.max_health))
    elseif rule.on == "leader" then
      target = self.company:leader()
      skill = target and self:due(rule, target.health)
    end
    if skill then
      if self:cast(rule, skill, target) then
        self.hunter:log("cast %s on %s", skill.name, target and target.name or "itself")
      end
      return true
    end
  end
  return false
end

---Uses one skill on an enemy, if one is due.
---@param enemy Entity
---@return boolean has_struck
function Skills:strike(enemy)
  for _, rule in ipairs(self.hunter.settings.skills) do
    local skill = (rule.on or "enemy") == "enemy" and self:due(rule, enemy.health)
    if skill then
      return self:cast(rule, skill, enemy)
    end
  end
  return false
end

return Skills
