-- What the route has come to: its figures, the status line, and the failure of a route that gets nowhere.

---@alias Route.Figure "wins"|"defeats"|"harvests"|"bank_trips"|"laps"

---@class Route.Progress
---@field obstacle string? why the latest look for work found none
---@field package hunter Hunt.Hunter
---@field package settings Route.Settings
---@field package figures table<Route.Figure, integer>
---@field package last_success number
---@field package defeats_in_a_row integer
local Progress = {}
Progress.__index = Progress

-- It fails rather than go on losing to what it cannot beat.
local MOST_DEFEATS_IN_A_ROW = 3

---@param hunter Hunt.Hunter
---@param settings Route.Settings
---@return Route.Progress
function Progress.new(hunter, settings)
  local bot = hunter.bot
  local figures = { wins = 0, defeats = 0, harvests = 0, bank_trips = 0, laps = 0 }
  bot:every(1, function()
    bot:status(("level %s, %d wins, %d defeats, %d harvests, %d bank trips; %s"):format(
      bot:self().level or "unknown", figures.wins, figures.defeats, figures.harvests, figures.bank_trips, hunter.doing
    ))
  end)
  return setmetatable({
    hunter = hunter, settings = settings, figures = figures, last_success = bot:now(), defeats_in_a_row = 0,
  }, Progress)
end

---@param figure Route.Figure
function Progress:count(figure)
  self.figures[figure] = self.figures[figure] + 1
  self.hunter.bot:count(figure)
  if figure == "wins" or figure == "harvests" then
    self.last_success = self.hunter.bot:now()
    self.obstacle = nil
    self.hunter.last_setback = nil
  end
  if figure == "wins" then
    self.defeats_in_a_row = 0
  elseif figure == "defeats" then
    self.defeats_in_a_row = self.defeats_in_a_row + 1
  end
end

---The time since `began` went to something useful, and does not use up its patience.
---@param began number
function Progress:excuse(began)
  self.last_success = self.last_success + self.hunter.bot:now() - began
end

---@return boolean
function Progress:is_done()
  return self.figures.wins >= self.settings.fights or self.figures.laps >= self.settings.laps
end

---Fails, with the reason, if the route is getting nowhere.
function Progress:require_some()
  local idle = self.hunter.bot:now() - self.last_success
  if self.defeats_in_a_row >= MOST_DEFEATS_IN_A_ROW then
    error(("it has lost %d fights in a row; set `groups` to those that it can beat"):format(self.defeats_in_a_row), 0)
  elseif idle > self.settings.patience then
    local why = self.hunter.last_setback or self.obstacle or "no map of the route has `fight` or `gather`"
    error(("it has won and gathered nothing for %.0f s: %s"):format(idle, why), 0)
  end
end

return Progress
