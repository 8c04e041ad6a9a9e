-- Gathering the ripe resources of the present map.

---@class Route.Harvest
---@field package hunter Hunt.Hunter
---@field package progress Route.Progress
---@field package names string[] as `gather` takes them
local Harvest = {}
Harvest.__index = Harvest

local HARVEST_PATIENCE = 60
local PAUSE_AFTER_SETBACK = 30

---@param hunter Hunt.Hunter
---@param settings Route.Settings
---@param progress Route.Progress
---@return Route.Harvest
function Harvest.new(hunter, settings, progress)
  local names = {}
  for index, resource in ipairs(settings.resources) do
    names[index] = type(resource) == "string" and resource or hunter.bot:call("name", "element", resource)
  end
  return setmetatable({ hunter = hunter, progress = progress, names = names }, Harvest)
end

---@package
---@param name string
---@return boolean has_gathered
function Harvest:gather(name)
  local hunter = self.hunter
  local bot = self.hunter.bot
  local map = bot:position().map
  local patch = ("%s on map %s"):format(name, map)
  if hunter:shuns(patch) then
    return false
  end
  hunter.doing = "gathering " .. name
  -- That none is ripe is the usual end of a visit, and is no setback.
  local has_gathered, result = pcall(bot.gather, bot, name, 1, { timeout = HARVEST_PATIENCE })
  if has_gathered then
    self.progress:count("harvests")
    hunter:log("gathered %d from %s", result, name)
  elseif result.cause == "gone" then
    self.progress.obstacle = ("map %s has no ripe %s"):format(map, name)
  else
    hunter.last_setback = result.message
    hunter:log("leaves %s alone: %s", patch, result.message)
    hunter:shun(patch, PAUSE_AFTER_SETBACK)
  end
  return has_gathered
end

---Harvests once, from the first of the resources that is ripe.
---@return boolean has_gathered
function Harvest:gather_one()
  for _, name in ipairs(self.names) do
    if self:gather(name) then
      return true
    end
  end
  return false
end

return Harvest
