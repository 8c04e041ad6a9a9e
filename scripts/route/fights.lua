-- Choosing a group, starting or joining its fight, and noting the result.

local Groups = require("route.groups")
local Travel = require("route.travel")

---@class Route.Fights
---@field package hunter Hunt.Hunter
---@field package settings Route.Settings
---@field package progress Route.Progress
---@field package team Route.Team
local Fights = {}
Fights.__index = Fights

local FIGHT_PATIENCE = 1800
local ATTACK_PATIENCE = 30
local PAUSE_AFTER_SETBACK = 20
-- A follower then looks again where its leader is.
local JOIN_PATIENCE = 2

---@param hunter Hunt.Hunter
---@param settings Route.Settings
---@param progress Route.Progress
---@param team Route.Team
---@return Route.Fights
function Fights.new(hunter, settings, progress, team)
  return setmetatable({ hunter = hunter, settings = settings, progress = progress, team = team }, Fights)
end

---Plays the fight that the bot is in to its end.
---@package
---@param players integer? how many to wait for before it says that it is ready
function Fights:play(players)
  local hunter = self.hunter
  local is_over, result = hunter:try(hunter.bot.play_fight, { players = players, timeout = FIGHT_PATIENCE })
  if not is_over then
    hunter:log("did not finish the fight: %s", result.message)
  elseif result.won then
    self.progress:count("wins")
    hunter:log("won in round %d: %d experience, %d kamas", result.rounds, result.experience, result.kamas)
  else
    self.progress:count("defeats")
    hunter:log("lost in round %d", result.rounds)
  end
  hunter.doing = "between fights"
end

---In 2.10 any walk can end on a group and start a fight.
---@return boolean is_busy
function Fights:play_unplanned()
  if not self.hunter.bot:self().in_fight then
    return false
  end
  self.hunter:begin("in a fight that it did not plan")
  self:play()
  return true
end

---@package
---@return Entity? group the nearest that the settings allow
function Fights:choose()
  local bot = self.hunter.bot
  local objection
  for _, group in ipairs(bot:entities { kind = "monster" }) do
    if not self.hunter:shuns(group.id) then
      objection = Groups.objection(bot, group, self.settings.groups)
      if not objection then
        return group
      end
    end
  end
  local why = objection and ("`groups.%s` rules out the group on map %s"):format(objection, bot:position().map)
  self.progress.obstacle = why or ("map %s has no group to attack"):format(bot:position().map)
  return nil
end

---@return boolean has_found a group
---@return boolean has_fought
function Fights:fight_one()
  local hunter = self.hunter
  local bot = self.hunter.bot
  local group = self:choose()
  if not group or self.team:is_worth_waiting_for() then
    return group ~= nil, false
  end
  hunter:begin("fighting %s in a group of %d", group.name, #Groups.members(group))
  local players = self.team:count_present()
  local has_begun, setback = hunter:try(bot.attack, group, { timeout = ATTACK_PATIENCE })
  if has_begun then
    self:play(players)
  elseif setback.cause ~= "gone" and not bot:self().in_fight then
    hunter:log("leaves the group alone: %s", setback.message)
    hunter:shun(group.id, PAUSE_AFTER_SETBACK)
  end
  return true, has_begun
end

---Goes to the leader's map, or joins its fight there.
function Fights:follow_leader()
  local hunter = self.hunter
  local bot = self.hunter.bot
  local leader = self.team.leader
  if not leader then
    self.progress.obstacle = "its leader has not entered the game"
  elseif Travel.go_to(hunter, self.settings, leader.map) then
    self.progress.obstacle = ("%s has started no fight"):format(leader.name)
    hunter:begin("waiting for %s to attack", leader.name)
    self.team:report_ready()
    -- Running out of time is the usual end of this wait, and is no setback.
    local has_joined, setback = pcall(bot.join_fight, bot, leader.name, { timeout = JOIN_PATIENCE })
    if has_joined then
      hunter:begin("fighting beside %s", leader.name)
      self:play()
    elseif setback.cause ~= "timeout" then
      hunter.last_setback = setback.message
      hunter:log("could not join %s: %s", leader.name, setback.message)
    end
  end
end

return Fights
