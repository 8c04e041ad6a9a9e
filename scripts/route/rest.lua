-- Getting life back between fights.

local Hunter = require("hunt.hunter")
local Settings = require("route.settings")

---@class Route.Rest
---@field package hunter Hunt.Hunter
---@field package settings Route.Settings
---@field package progress Route.Progress
local Rest = {}
Rest.__index = Rest

-- Some servers give no life back with time.
local REST_PATIENCE = 20
local PAUSE_AFTER_VAIN_REST = 300

---@param hunter Hunt.Hunter
---@param settings Route.Settings
---@param progress Route.Progress
---@return Route.Rest
function Rest.new(hunter, settings, progress)
  return setmetatable({ hunter = hunter, settings = settings, progress = progress }, Rest)
end

---@package
---@return number share
function Rest:life()
  local me = self.hunter.bot:self()
  return Hunter.share(me.health, me.max_health)
end

---@package
---@return boolean has_eaten
function Rest:eat()
  local hunter = self.hunter
  for _, item in ipairs(hunter.bot:inventory()) do
    if Settings.lists({ self.settings.food }, item.raw.objectGID, item.name) and not hunter:shuns(self.eat) then
      local before = self:life()
      local has_eaten = hunter:try(hunter.bot.use_item, item)
      hunter.bot:sleep(0.5)
      if not has_eaten or self:life() <= before then
        hunter:log("%s gives no life back", item.name)
        hunter:shun(self.eat, PAUSE_AFTER_VAIN_REST)
      end
      return has_eaten
    end
  end
  return false
end

---Eats or stands until its life is back, or resting proves of no use.
---@return boolean is_busy
function Rest:recover()
  local hunter = self.hunter
  local bot = self.hunter.bot
  if self:life() >= self.settings.rest_below or hunter:shuns(self) then
    return false
  end
  hunter:begin("resting")
  bot:count("rests")
  local best = self:life()
  local last_gain = bot:now()
  while best < self.settings.rest_until and not bot:self().in_fight do
    if not self:eat() then
      bot:sleep(1)
    end
    if self:life() > best then
      self.progress:excuse(last_gain)
      best = self:life()
      last_gain = bot:now()
    elseif bot:now() - last_gain > REST_PATIENCE then
      hunter:log("resting does not help")
      hunter:shun(self, PAUSE_AFTER_VAIN_REST)
      break
    end
  end
  return true
end

return Rest
