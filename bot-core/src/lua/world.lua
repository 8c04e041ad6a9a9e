-- The `bot` methods for moving, looking at the world and acting on it.

---@type table<string, any>, table<string, any>
local native, api = ...
local must, await, need, options, id_of = api.must, api.await, api.need, api.options, api.id_of

---@class Bot
local Bot = api.Bot

---@class Position
---@field x number
---@field y number
---@field z number?
---@field map integer?
---@field cell integer?

---@class Entity: Position
---@field id integer
---@field kind "player"|"monster"|"npc"|"item"|"other"
---@field name string
---@field health number? from 0 to 1
---@field dead boolean
---@field distance number
---@field raw table the game's own fields

---@class Item
---@field id integer
---@field name string
---@field count integer
---@field price integer?
---@field raw table

---@class Window
---@field title string
---@field text string
---@field choices string[]
---@field items Item[]

---@class Status: Position
---@field id integer?
---@field name string?
---@field health number?
---@field max_health number?
---@field mana number?
---@field max_mana number?
---@field level integer?
---@field gold integer?
---@field weight number? from 0 to 1
---@field experience integer?
---@field effects string[]
---@field in_fight boolean
---@field dead boolean
---@field map_name string?
---@field raw table

---@class Skill
---@field id integer
---@field name string
---@field mana integer?
---@field range integer?
---@field raw table

---@class Member
---@field name string
---@field id integer?
---@field health number? from 0 to 1

---@class Block
---@field name string such as `oak_log`, in every version of Minecraft
---@field x integer
---@field y integer
---@field z integer
---@field properties table<string, string|integer|boolean>

---@class BlockQuery
---@field name string|string[] in which `*` stands for any text
---@field within number? 32 if left out
---@field count integer? 256 if left out
---@field properties table<string, string|integer|boolean>?

---@class Filter
---@field kind ("player"|"monster"|"npc"|"item"|"other")?
---@field name string? any part of it, in any case
---@field id integer?
---@field within number?
---@field dead boolean? the dead instead of the living
---@field attacking boolean? those that are attacking the bot
---@field where (fun(entity: Entity): any)?

local FILTER = {
  kind = "string", name = "string", id = "number", within = "number", dead = "boolean", attacking = "boolean",
  where = "function",
}

---@class Place
---@field x number?
---@field y number?
---@field z number?
---@field cell integer?
---@field map integer|string|nil
---@field [integer] number

local PLACE = { x = "number", y = "number", z = "number", cell = "number", map = "number" }
local TRAVELS = native.travels()
local WALK = { distance = "number", sprint = "boolean", timeout = "number" }

---@param text string
function Bot:say(text)
  must(native.say(id_of(self), need(text, "string", "bot:say(text)")))
end

---@return Position?
function Bot:position()
  return must(native.position(id_of(self)))
end

---@param direction "n"|"ne"|"e"|"se"|"s"|"sw"|"w"|"nw"
function Bot:step(direction)
  await(native.step(id_of(self), need(direction, "string", "bot:step(direction)")))
end

---@param place Position|Entity|Place
---@param given { distance: number?, sprint: boolean?, timeout: number? }?
function Bot:walk_to(place, given)
  local id, usage = id_of(self), "bot:walk_to{x, y}"
  local x, y = need(place, "table", usage).x or place[1], place.y or place[2]
  local chosen = options(given, WALK, "bot:walk_to(place, {distance, sprint, timeout})")
  local map = place.map
  -- A game that has `travel` knows more ways to name a map, and to get there.
  if TRAVELS and map and map ~= (self:position() or {}).map then
    local began = self:now()
    self:travel(map, { timeout = chosen.timeout })
    if not (x or y or place.cell) then
      return
    end
    local left = chosen.timeout and math.max(chosen.timeout - (self:now() - began), 0.001)
    map, chosen = nil, { distance = chosen.distance, timeout = left }
  end
  need(x or place.z or y or place.cell or map, "number", usage)
  local axes = options({ x = x, y = y, z = place.z, cell = place.cell, map = map }, PLACE, usage)
  -- On plain tiles a living entity fills its own, so the walk ends beside it.
  if place.kind and place.kind ~= "item" and not (place.dead or place.z or place.cell or chosen.distance) then
    chosen = { distance = 1, sprint = chosen.sprint, timeout = chosen.timeout }
  end
  await(native.walk_to(id, axes, chosen))
end

---@param given { radius: number? }?
---@return boolean arrived
function Bot:wander(given)
  local id = id_of(self)
  local chosen = options(given, { "number", radius = "number" }, "bot:wander{radius}")
  local wait, cause, message = native.wander(id, chosen.radius or chosen[1] or 8)
  if wait then
    cause, message = select(2, api.yield(native.WAIT, wait))
  end
  if cause == "blocked" then
    -- Without a pause, a loop around a walled-in bot would spin.
    self:sleep(0.25)
    return false
  end
  return must(true, cause, message)
end

function Bot:track()
  must(native.track(id_of(self)))
end

---@param bot Bot
---@return Status
function Bot.self(bot)
  local status = must(native.status(id_of(bot)))
  for axis, value in pairs(bot:position() or {}) do
    status[axis] = value
  end
  return status
end

---@return Item[]
function Bot:inventory()
  return must(native.inventory(id_of(self)))
end

---@param filter Filter?
---@return Entity[] nearest_first
function Bot:entities(filter)
  local id, chosen = id_of(self), options(filter, FILTER, "bot:entities{kind, name, within, where}")
  local seen = must(native.entities(id, chosen))
  if not chosen.where then
    return seen
  end
  local found = {}
  for _, entity in ipairs(seen) do
    found[#found + 1] = chosen.where(entity) and entity or nil
  end
  return found
end

---@param filter Filter?
---@return Entity?
function Bot:nearest(filter)
  local id, chosen = id_of(self), options(filter, FILTER, "bot:nearest{kind, name, within, where}")
  return (chosen.where and self:entities(chosen) or must(native.entities(id, chosen, 1)))[1]
end

-- Each verb reads and checks its own arguments.
for number, name in ipairs((native.verb_names())) do
  Bot[name] = function(bot, ...)
    return await(native.verb(id_of(bot), number, ...))
  end
end
