-- What the hunt has come to: its figures, the status line, and the failure of a hunt that gets nowhere.

---It is in the bot's store, so that a lost connection starts neither the figures nor the spending limit again.
---@class Hunt.Record
---@field run_began number as a time of day
---@field began number
---@field home Hunt.Place|Position
---@field first_gold integer
---@field savings number the gold that it does not touch
---@field experience integer gained
---@field kills integer
---@field deaths integer
---@field deaths_since_kill integer
---@field too_strong table<string, integer> the level from which each monster is worth another try

---@class Hunt.Progress
---@field record Hunt.Record
---@field package hunter Hunt.Hunter
---@field package seen Status
---@field package last_success number
local Progress = {}
Progress.__index = Progress

-- It fails rather than go on dying to what it cannot beat.
local MOST_DEATHS_WITHOUT_A_KILL = 3
-- The time of day is in whole seconds, and may be adjusted.
local CLOCK_SLACK = 5

---@param hunter Hunt.Hunter
---@return Hunt.Record
local function record_of_this_run(hunter)
  local bot = hunter.bot
  local me = hunter.bot:self()
  local run_began = os.time() - bot:now()
  local gold = me.gold or 0
  if not bot.store.hunt or math.abs(bot.store.hunt.run_began - run_began) > CLOCK_SLACK then
    bot.store.hunt = {
      run_began = run_began, began = bot:now(), home = { map = me.map, x = me.x, y = me.y },
      first_gold = gold, savings = gold - (hunter.settings.spend or gold // 4),
      experience = 0, kills = 0, deaths = 0, deaths_since_kill = 0, too_strong = {},
    }
  end
  return bot.store.hunt
end

---@param hunter Hunt.Hunter
---@return Hunt.Progress
function Progress.new(hunter)
  local bot = hunter.bot
  local fields = { hunter = hunter, record = record_of_this_run(hunter), seen = bot:self(), last_success = bot:now() }
  local self = setmetatable(fields, Progress)
  bot:on_event("death", function()
    bot:count("deaths")
    self.record.deaths = self.record.deaths + 1
    self.record.deaths_since_kill = self.record.deaths_since_kill + 1
  end)
  bot:every(1, function() self:update() end)
  return self
end

---@package
function Progress:update()
  local bot = self.hunter.bot
  local record = self.record
  local before = self.seen
  local me = self.hunter.bot:self()
  self.seen = me
  local gained = (me.experience or 0) - (before.experience or me.experience or 0)
  if me.level and before.level and me.level > before.level then
    bot:count("levels", me.level - before.level)
    self.hunter:log("reached level %d", me.level)
    -- Mir 2 counts from 0 again at each level.
    gained = gained + (before.raw.MaxExperience or 0)
  end
  record.experience = record.experience + gained
  -- Rates over the first seconds would be wild.
  local hours = math.max(bot:now() - record.began, 60) / 3600
  bot:status(("level %s, %.0f experience and %.0f gold an hour, %d kills, %d deaths; %s"):format(
    me.level or "unknown", record.experience / hours, ((me.gold or 0) - record.first_gold) / hours,
    record.kills, record.deaths, self.hunter.doing
  ))
end

---@return integer level as of a second ago at most
function Progress:level()
  return self.seen.level or 1
end

---@return integer gold what it may spend now
function Progress:allowance()
  return math.max(math.floor((self.hunter.bot:self().gold or 0) - self.record.savings), 0)
end

---The hunter has done what it is there for.
function Progress:succeeded()
  self.last_success = self.hunter.bot:now()
  self.record.deaths_since_kill = 0
  self.hunter.last_setback = nil
end

function Progress:killed()
  self.hunter.bot:count("kills")
  self.record.kills = self.record.kills + 1
  self:succeeded()
end

---The time since `began` went to something useful, and does not use up its patience.
---@param began number
function Progress:excuse(began)
  self.last_success = self.last_success + self.hunter.bot:now() - began
end

---Fails, with the reason, if the hunt is getting nowhere.
---@param prey Hunt.Prey
function Progress:require_some(prey)
  local settings = self.hunter.settings
  local deaths = self.record.deaths_since_kill
  local idle = self.hunter.bot:now() - self.last_success
  if deaths >= MOST_DEATHS_WITHOUT_A_KILL then
    error(("it has died %d times without a kill; set `monster` to one that it can beat"):format(deaths), 0)
  elseif idle > settings.patience and settings.leader then
    local why = self.hunter.last_setback or "no player of that name is near"
    error(("it has not been with `%s` for %.0f s: %s"):format(settings.leader, idle, why), 0)
  elseif idle > settings.patience then
    error(("it has killed nothing for %.0f s: %s"):format(idle, prey:why_none()), 0)
  end
end

return Progress
