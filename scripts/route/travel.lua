-- Getting to a map that the settings name by its id or its coordinates.

local Travel = {}

-- A long way crosses many maps.
local TRAVEL_PATIENCE = 900

---@param bot Bot
---@param map integer|string
---@return boolean
function Travel.is_on(bot, map)
  if type(map) == "string" then
    return bot:coordinates() == map:gsub(" ", "")
  end
  return bot:position().map == map
end

---@param hunter Hunt.Hunter
---@param settings Route.Settings
---@param map integer|string
---@return boolean arrived, BotError? setback
function Travel.go_to(hunter, settings, map)
  if Travel.is_on(hunter.bot, map) then
    return true
  end
  hunter:begin("going to map %s", map)
  local arrived, setback = hunter:try(hunter.bot.travel, map, { zaaps = settings.zaaps, timeout = TRAVEL_PATIENCE })
  if not arrived then
    hunter:log("did not reach map %s: %s", map, setback.message)
  end
  return arrived, setback
end

return Travel
