-- Which monster groups the settings allow.

local Settings = require("route.settings")

local Groups = {}

---@class Route.Monster
---@field id integer
---@field grade integer
---@field level integer? which only late versions send

---@param group Entity
---@return Route.Monster[]
function Groups.members(group)
  local infos = group.raw.staticInfos
  local members = {}
  for index, member in ipairs { infos.mainCreatureLightInfos, table.unpack(infos.underlings) } do
    members[index] = { id = member.genericId or member.creatureGenericId, grade = member.grade, level = member.level }
  end
  return members
end

---@param bot Bot
---@param monster Route.Monster
---@return integer
local function level_of(bot, monster)
  if monster.level then
    return monster.level
  end
  local has_table, row = pcall(bot.game_data, bot, "Monsters", monster.id)
  local grade = has_table and row and row.grades and row.grades[monster.grade]
  if not grade then
    error(("the server does not tell the level of monster %d; a filter on levels needs `data`"):format(monster.id), 0)
  end
  return grade.level
end

---@param bot Bot
---@param group Entity
---@param filter Route.Groups
---@return string? objection the setting that rules it out
function Groups.objection(bot, group, filter)
  local members = Groups.members(group)
  local level = 0
  local has_needed = #(filter.need or {}) == 0
  for _, monster in ipairs(members) do
    local name = bot:call("name", "monster", monster.id)
    if Settings.lists(filter.avoid, monster.id, name) then
      return "avoid"
    end
    has_needed = has_needed or Settings.lists(filter.need, monster.id, name)
    level = level + ((filter.min_level or filter.max_level) and level_of(bot, monster) or 0)
  end
  return (not has_needed and "need")
    or (#members < (filter.min_size or 0) and "min_size")
    or (#members > (filter.max_size or math.huge) and "max_size")
    or (level < (filter.min_level or 0) and "min_level")
    or (level > (filter.max_level or math.huge) and "max_level")
    or nil
end

return Groups
