-- Going round the route: the work on each map, and then the way to the next.

local Travel = require("route.travel")

---@class Route.Round
---@field package hunter Hunt.Hunter
---@field package settings Route.Settings
---@field package progress Route.Progress
---@field package fights Route.Fights
---@field package harvest Route.Harvest
---@field package stops Route.Stop[]
---@field package index integer of the present stop
---@field package fights_here integer on this visit
---@field package failed_walks integer to the present stop, in a row
---@field package has_worked boolean on this lap
local Round = {}
Round.__index = Round

local MOST_FAILED_WALKS = 5
local PAUSE_AFTER_FAILED_WALK = 2
-- Groups and resources take a while to come back.
local PAUSE_AFTER_IDLE_LAP = 3

---@param hunter Hunt.Hunter
---@param settings Route.Settings
---@param progress Route.Progress
---@param fights Route.Fights
---@param harvest Route.Harvest
---@return Route.Round
function Round.new(hunter, settings, progress, fights, harvest)
  return setmetatable({
    hunter = hunter, settings = settings, progress = progress, fights = fights, harvest = harvest,
    stops = settings.route or { { map = hunter.bot:position().map, fight = true } },
    index = 1, fights_here = 0, failed_walks = 0, has_worked = false,
  }, Round)
end

---@package
---@param stop Route.Stop
---@return boolean arrived
function Round:reach(stop)
  local bot = self.hunter.bot
  local arrived, setback = Travel.go_to(self.hunter, self.settings, stop.map)
  if not arrived and bot:self().in_fight then
    return false
  end
  self.failed_walks = arrived and 0 or self.failed_walks + 1
  if setback and self.failed_walks >= MOST_FAILED_WALKS then
    error(("it cannot reach map %s: %s"):format(stop.map, setback.message), 0)
  elseif not arrived then
    bot:sleep(PAUSE_AFTER_FAILED_WALK)
  end
  return arrived
end

---@package
---@param stop Route.Stop
---@return boolean is_busy
function Round:work_at(stop)
  if stop.gather and self.harvest:gather_one() then
    return true
  end
  local may_fight = stop.fight == true or self.fights_here < (stop.fight or 0)
  if not may_fight then
    return false
  end
  local has_found, has_fought = self.fights:fight_one()
  self.fights_here = self.fights_here + (has_fought and 1 or 0)
  return has_found
end

---@package
function Round:turn_to_next_stop()
  self.index = self.index % #self.stops + 1
  self.fights_here = 0
  if self.index > 1 then
    return
  end
  self.progress:count("laps")
  if not self.has_worked then
    self.hunter:begin("waiting, since %s", self.progress.obstacle or "the route has no work")
    self.hunter.bot:sleep(PAUSE_AFTER_IDLE_LAP)
  end
  self.has_worked = false
end

---Does one thing: a journey, a harvest or a fight.
function Round:go_on()
  local stop = self.stops[self.index]
  if not self:reach(stop) then
    return
  elseif self:work_at(stop) then
    self.has_worked = true
  else
    self:turn_to_next_stop()
  end
end

return Round
