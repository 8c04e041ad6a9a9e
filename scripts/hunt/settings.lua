-- The hunter's settings: their defaults, and a clear error for each mistake.

local read = require("common.readers").new("hunter")

local Settings = {}

---@class Hunt.Place
---@field map integer?
---@field x number?
---@field y number?

---@class Hunt.Ground: Hunt.Place
---@field level integer? the lowest level at which it is used
---@field radius number?
---@field monsters table<string, string>? rules that go before the general ones

---@class Hunt.Healer: Hunt.Place
---@field npc string
---@field choice string?

---@class Hunt.SkillRule
---@field name string
---@field on ("enemy"|"self"|"leader")?
---@field health_below number?
---@field mana_above number?
---@field every number?
---@field unless_effect string?

---@class Hunt.Supply
---@field item string
---@field count integer?
---@field below integer?
---@field level integer?
---@field teaches string?
---@field at_once integer? bought on top of what is left, in place of `count`

---@class Hunt.Lesson
---@field skill string
---@field level integer?
---@field price integer?

---@class Hunt.Talk
---@field choice string?
---@field level integer?

---@class Hunt.Stop: Hunt.Place
---@field npc string?
---@field sell boolean?
---@field store boolean?
---@field repair boolean?
---@field buy Hunt.Supply[]?
---@field learn Hunt.Lesson[]?
---@field talk Hunt.Talk[]?

---@class Hunt.Settings
---@field monster string?
---@field shop string?
---@field spend number?
---@field mana_potion string?
---@field escape string?
---@field leader string?
---@field healer Hunt.Healer?
---@field log boolean?
local DEFAULTS = {
  potion = "potion",
  radius = 12,
  drink_below = 0.5,
  drink_mana_below = 0.3,
  keep = 2,
  buy = 3,
  patience = 300,
  kills = math.huge,
  rest_below = 0.35,
  rest_mana_below = 0,
  rest_until = 0.9,
  flee_below = 0.2,
  town_at_weight = 0.8,
  town_at_loot = 20,
  repair_below = 0.2,
  wear_best = true,
  harvest = true,
  assist = true,
  grounds = {}, ---@type Hunt.Ground[]
  monsters = {}, ---@type table<string, string>
  items = {}, ---@type table<string, string>
  skills = {}, ---@type Hunt.SkillRule[]
  town = {}, ---@type Hunt.Stop[]
  party = {}, ---@type string[]
}

---@type Reader
local function text(value, name)
  -- `--set` makes a number of a name that is all digits.
  read:expect(type(value) == "string" or type(value) == "number", name, "a name")
  return tostring(value)
end

local amount = read:kind("a number of 0 or more", function(value) return type(value) == "number" and value >= 0 end)
local share = read:share()
local switch = read:switch()

---@param ... string
---@return Reader
local function one_of(...)
  local words = { ... }
  return function(value, name)
    local is_known = false
    for _, word in ipairs(words) do
      is_known = is_known or word == value
    end
    read:expect(is_known, name, "one of: " .. table.concat(words, ", "))
    return value
  end
end

---`--set` cannot give a list, so one name stands for a list of one.
---@type Reader
local function names(value, name)
  return read:list_of(text)(type(value) == "table" and value or { value }, name)
end

---@param read_rule Reader
---@return Reader
local function by_name(read_rule)
  return function(value, name)
    read:expect(type(value) == "table" and #value == 0, name, "a table of names")
    local rules = {}
    for pattern, rule in pairs(value) do
      rules[pattern] = read_rule(rule, name .. "." .. pattern)
    end
    return rules
  end
end

---@param readers table<string, Reader>
---@param ... string the keys that it cannot do without
---@return Reader
local function place_of(readers, ...)
  local read_fields = read:table_of(readers, ...)
  return function(value, name)
    local fields = read_fields(value, name)
    read:expect((fields.x == nil) == (fields.y == nil), name, "given both `x` and `y`, or neither")
    return fields
  end
end

local SUPPLY = read:table_of({ item = text, count = amount, below = amount, level = amount, teaches = text }, "item")
local MONSTER_RULES = by_name(one_of("attack", "ignore", "avoid"))
local LESSON = read:table_of({ skill = text, level = amount, price = amount }, "skill")

---@type table<string, Reader>
local READERS = {
  monster = text, potion = text, mana_potion = text, shop = text, escape = text, leader = text,
  radius = amount, keep = amount, buy = amount, spend = amount, patience = amount, kills = amount,
  drink_below = amount, drink_mana_below = share, flee_below = share,
  rest_below = share, rest_mana_below = share, rest_until = share,
  town_at_weight = share, town_at_loot = amount, repair_below = share,
  wear_best = switch, harvest = switch, assist = switch, log = switch,
  party = names,
  healer = place_of({ npc = text, map = amount, x = amount, y = amount, choice = text }, "npc", "x", "y"),
  monsters = MONSTER_RULES,
  items = by_name(one_of("keep", "sell", "store", "drop", "destroy", "ignore")),
  grounds = read:list_of(place_of({
    level = amount, map = amount, x = amount, y = amount, radius = amount, monsters = MONSTER_RULES,
  }, "x", "y")),
  skills = read:list_of(read:table_of({
    name = text, on = one_of("enemy", "self", "leader"), health_below = share, mana_above = share, every = amount,
    unless_effect = text,
  }, "name")),
  town = read:list_of(place_of({
    npc = text, map = amount, x = amount, y = amount, sell = switch, store = switch, repair = switch,
    buy = read:list_of(SUPPLY), learn = read:list_of(LESSON),
    talk = read:list_of(read:table_of { choice = text, level = amount }),
  }, "npc")),
}

---@param vars table<string, any>
---@return Hunt.Settings
function Settings.read(vars)
  return read:read(vars, READERS, DEFAULTS)
end

---@param name string
---@param part string
---@return boolean
function Settings.is_named(name, part)
  return name:lower():find(part:lower(), 1, true) ~= nil
end

---Each pattern of the settings as Lua matches it, and how much of a name it spells out. The hunter looks through its
---rules for every monster in view, several times a second.
---@type table<string, { as_lua: string, length: integer }>
local compiled = {}

---@param pattern string
---@return { as_lua: string, length: integer }
local function compile(pattern)
  if not compiled[pattern] then
    local escaped = pattern:lower():gsub("[%^%$%(%)%%%.%[%]%+%-%?]", "%%%0")
    compiled[pattern] = { as_lua = "^" .. escaped:gsub("%*+", ".*") .. "$", length = #pattern:gsub("%*", "") }
  end
  return compiled[pattern]
end

---The rule whose pattern is the whole name. `*` stands for any text, and the pattern that spells out most wins.
---@param rules table<string, string>
---@param name string
---@return string? rule, string? pattern
function Settings.rule_for(rules, name)
  local lower_name = name:lower()
  local best
  local best_length = -1
  for pattern in pairs(rules) do
    local form = compile(pattern)
    local is_better = form.length > best_length or (form.length == best_length and pattern < best)
    if is_better and lower_name:find(form.as_lua) then
      best = pattern
      best_length = form.length
    end
  end
  return rules[best], best
end

return Settings
