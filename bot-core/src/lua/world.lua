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
---@field dead boolean
---@field map_name string?
---@field raw table

---@class Filter
---@field kind ("player"|"monster"|"npc"|"item"|"other")?
---@field name string? any part of it, in any case
---@field id integer?
---@field within number?
---@field dead boolean? the dead instead of the living
---@field where (fun(entity: Entity): any)?

local FILTER =
  { kind = "string", name = "string", id = "number", within = "number", dead = "boolean", where = "function" }
local PLACE = { x = "number", y = "number", z = "number", cell = "number", map = "number" }
local FOLLOW = { distance = "number", seconds = "number" }
local CLICK = { right = "boolean", shift = "boolean" }

---@param thing any an entity or item, or its id
---@param usage string
---@return integer
local function id_in(thing, usage)
  return need(type(thing) == "table" and thing.id or thing, "number", usage)
end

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

---@param place Position|{ x: number?, y: number?, z: number?, cell: integer?, map: integer?, [integer]: number }
function Bot:walk_to(place)
  local id, usage = id_of(self), "bot:walk_to{x, y}"
  local x, y = need(place, "table", usage).x or place[1], place.y or place[2]
  need(x or place.z or y or place.cell, "number", usage)
  local axes = options({ x = x, y = y, z = place.z, cell = place.cell, map = place.map }, PLACE, usage)
  await(native.walk_to(id, axes.x, axes.y, axes.z, axes.cell, axes.map))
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
  local id, chosen, found = id_of(self), options(filter, FILTER, "bot:entities{kind, name, within, where}"), {}
  for _, entity in ipairs(must(native.entities(id, chosen))) do
    found[#found + 1] = (not chosen.where or chosen.where(entity)) and entity or nil
  end
  return found
end

---@param filter Filter?
---@return Entity?
function Bot:nearest(filter)
  local id, chosen = id_of(self), options(filter, FILTER, "bot:nearest{kind, name, within, where}")
  return (chosen.where and self:entities(chosen) or must(native.entities(id, chosen, 1)))[1]
end

---@param entity Entity|integer
function Bot:attack(entity)
  await(native.attack(id_of(self), id_in(entity, "bot:attack(entity)")))
end

---@param entity Entity|integer
function Bot:kill(entity)
  await(native.kill(id_of(self), id_in(entity, "bot:kill(entity)")))
end

---@param entity Entity|integer
---@param given { distance: number?, seconds: number? }?
function Bot:follow(entity, given)
  local id, usage = id_of(self), "bot:follow(entity, {distance, seconds})"
  local chosen = options(given, FOLLOW, usage)
  await(native.follow(id, id_in(entity, usage), chosen.distance or 2, chosen.seconds or math.huge))
end

---@param entity Entity|integer
function Bot:pick_up(entity)
  await(native.pick_up(id_of(self), id_in(entity, "bot:pick_up(entity)")))
end

---@param item Item|integer|string
function Bot:use_item(item)
  if type(item) == "string" then
    await(native.use_named(id_of(self), item))
  else
    await(native.use_item(id_of(self), id_in(item, "bot:use_item(item or name)")))
  end
end

---@param npc Entity|integer
---@param choice string?
---@return Window
function Bot:talk(npc, choice)
  local id, usage = id_of(self), "bot:talk(npc, choice)"
  return await(native.talk(id, id_in(npc, usage), choice and need(choice, "string", usage)))
end

---@param npc Entity|integer
---@param name string
---@param count integer?
function Bot:buy(npc, name, count)
  local id, usage = id_of(self), "bot:buy(npc, name, count)"
  await(native.buy(id, id_in(npc, usage), need(name, "string", usage), need(count or 1, "number", usage)))
end

---@param name string
---@param text string
function Bot:whisper(name, text)
  local id, usage = id_of(self), "bot:whisper(name, text)"
  await(native.whisper(id, need(name, "string", usage), need(text, "string", usage)))
end

function Bot:respawn()
  await(native.respawn(id_of(self)))
end

---@param text string
function Bot:command(text)
  await(native.command(id_of(self), need(text, "string", "bot:command(text)")))
end

---@param given { timeout: number? }?
---@return Window
function Bot:window(given)
  local id, chosen = id_of(self), options(given, { timeout = "number" }, "bot:window{timeout}")
  return await(native.window(id, chosen.timeout or native.TIMEOUT))
end

---@param slot Item|integer
---@param given { right: boolean?, shift: boolean? }?
function Bot:click(slot, given)
  local id, usage = id_of(self), "bot:click(slot, {right, shift})"
  local chosen = options(given, CLICK, usage)
  await(native.click(id, id_in(slot, usage), chosen.right, chosen.shift))
end

function Bot:close_window()
  await(native.close_window(id_of(self)))
end
