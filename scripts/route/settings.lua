-- The route's settings: their defaults, and a clear error for each mistake.

local read = require("common.readers").new("route")

local Settings = {}

---An id, or any part of a name.
---@alias Route.Name integer|string

---@class Route.Stop
---@field map integer|string an id, or coordinates as "x,y"
---@field fight (boolean|integer)? a number is the most fights in one visit
---@field gather boolean?

---@class Route.Groups
---@field min_size integer?
---@field max_size integer?
---@field min_level integer?
---@field max_level integer?
---@field avoid Route.Name[]?
---@field need Route.Name[]?

---@class Route.Bank
---@field map integer|string
---@field npc Route.Name
---@field reply Route.Name
---@field at_weight number?
---@field at_items integer?
---@field keep Route.Name[]?

---@class Route.Settings
---@field route Route.Stop[]?
---@field food Route.Name?
---@field bank Route.Bank?
---@field log boolean?
local DEFAULTS = {
  groups = {}, ---@type Route.Groups
  resources = {}, ---@type Route.Name[]
  drop = {}, ---@type Route.Name[]
  rest_below = 0.5,
  rest_until = 0.9,
  zaaps = true,
  team = 1,
  patience = 300,
  fights = math.huge,
  laps = math.huge,
}

---@param value any
---@return boolean
local function is_count(value)
  return math.type(value) == "integer" and value > 0
end

local COUNT = read:kind("a whole number above 0", is_count)
local SWITCH = read:switch()
local SHARE = read:share()
local NAME = read:kind("a name or an id", function(value)
  return math.type(value) == "integer" or type(value) == "string"
end)
local MAP = read:kind('an id or "x,y"', function(value)
  return math.type(value) == "integer" or (type(value) == "string" and value:find("^%-?%d+, *%-?%d+$") ~= nil)
end)
local FIGHT = read:kind("true, false or a number of fights", function(value)
  return type(value) == "boolean" or is_count(value)
end)
local NAMES = read:list_of(NAME)

---@type table<string, Reader>
local READERS = {
  route = read:list_of(read:table_of({ map = MAP, fight = FIGHT, gather = SWITCH }, "map")),
  groups = read:table_of {
    min_size = COUNT, max_size = COUNT, min_level = COUNT, max_level = COUNT, avoid = NAMES, need = NAMES,
  },
  bank = read:table_of(
    { map = MAP, npc = NAME, reply = NAME, at_weight = SHARE, at_items = COUNT, keep = NAMES }, "map", "npc", "reply"
  ),
  resources = NAMES, drop = NAMES, food = NAME, rest_below = SHARE, rest_until = SHARE,
  team = COUNT, patience = COUNT, fights = COUNT, laps = COUNT, zaaps = SWITCH, log = SWITCH,
}

---@param vars table<string, any>
---@return Route.Settings
function Settings.read(vars)
  local settings = read:read(vars, READERS, DEFAULTS)
  read:expect(not settings.route or #settings.route > 0, "route", "a list of at least one map")
  for _, stop in ipairs(settings.route or {}) do
    read:expect(not stop.gather or #settings.resources > 0, "resources", "given for a route that gathers")
  end
  return settings
end

---Whether a thing is one of those that a setting lists.
---@param listed Route.Name[]?
---@param id integer?
---@param name string
---@return boolean
function Settings.lists(listed, id, name)
  for _, entry in ipairs(listed or {}) do
    if entry == id or (type(entry) == "string" and name:lower():find(entry:lower(), 1, true)) then
      return true
    end
  end
  return false
end

return Settings
