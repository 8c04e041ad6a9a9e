-- The route's settings: their defaults, and a clear error for each mistake.

local Settings = {}

---An id, or any part of a name.
---@alias Route.Name integer|string

---@class Route.Stop
---@field map integer|string an id, or coordinates as "x,y"
---@field fight (boolean|integer)? a number is the most fights in one visit

---@class Route.Groups
---@field min_size integer?
---@field max_size integer?
---@field min_level integer?
---@field max_level integer?
---@field avoid Route.Name[]?
---@field need Route.Name[]?

---@class Route.Settings
---@field route Route.Stop[]?
---@field food Route.Name?
---@field log boolean?
local DEFAULTS = {
  groups = {}, ---@type Route.Groups
  rest_below = 0.5,
  rest_until = 0.9,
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

-- Each kind of value goes by the words that an error uses for it.
local COUNT, SWITCH, SHARE = "a whole number above 0", "true or false", "a share from 0 to 1"
local NAME, MAP, FIGHT = "a name or an id", 'an id or "x,y"', "true, false or a number of fights"

---@type table<string, fun(value: any): boolean>
local KINDS = {
  [COUNT] = is_count,
  [SWITCH] = function(value) return type(value) == "boolean" end,
  [FIGHT] = function(value) return type(value) == "boolean" or is_count(value) end,
  [SHARE] = function(value) return type(value) == "number" and value >= 0 and value <= 1 end,
  [NAME] = function(value) return math.type(value) == "integer" or type(value) == "string" end,
  [MAP] = function(value)
    return math.type(value) == "integer" or (type(value) == "string" and value:find("^%-?%d+, *%-?%d+$") ~= nil)
  end,
}

---A kind, a list of one shape, or a table of shapes.
---@alias Route.Shape string|{ each: Route.Shape }|{ keys: table<string, Route.Shape>, required: string[]? }

local NAMES = { each = NAME }
local STOP = { keys = { map = MAP, fight = FIGHT }, required = { "map" } }

---@type table<string, Route.Shape>
local SHAPES = {
  route = { each = STOP },
  groups = {
    keys = { min_size = COUNT, max_size = COUNT, min_level = COUNT, max_level = COUNT, avoid = NAMES, need = NAMES },
  },
  food = NAME, rest_below = SHARE, rest_until = SHARE,
  team = COUNT, patience = COUNT, fights = COUNT, laps = COUNT, log = SWITCH,
}

---@param name string
---@param expected string
local function refuse(name, expected)
  error(("the route's setting `%s` must be %s"):format(name, expected), 0)
end

---@param value any
---@param shape Route.Shape
---@param name string
local function check(value, shape, name)
  if type(shape) == "string" then
    if not KINDS[shape](value) then
      refuse(name, shape)
    end
  elseif type(value) ~= "table" or (next(value) ~= nil and (#value > 0) ~= (shape.each ~= nil)) then
    refuse(name, shape.each and "a list" or "a table")
  elseif shape.each then
    for index, member in ipairs(value) do
      check(member, shape.each, ("%s[%d]"):format(name, index))
    end
  else
    for key, field in pairs(value) do
      local field_name = name .. "." .. key
      check(field, shape.keys[key] or error(("the route has no setting `%s`"):format(field_name), 0), field_name)
    end
    for _, key in ipairs(shape.required or {}) do
      if value[key] == nil then
        refuse(name .. "." .. key, "given")
      end
    end
  end
end

---@param vars table<string, any>
---@return Route.Settings
function Settings.read(vars)
  local settings = setmetatable({}, { __index = DEFAULTS })
  for name, value in pairs(vars) do
    if SHAPES[name] then
      check(value, SHAPES[name], name)
      settings[name] = value
    else
      -- It may be meant for another script of the same scenario.
      print(("the route has no setting `%s`"):format(name))
    end
  end
  if settings.route and #settings.route == 0 then
    refuse("route", "a list of at least one map")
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
