-- One map, the objects on it, and who sees whom.

local SIZE, VIEW = 700, 16
-- Characters start in groups, out of each other's view, so that a swarm's broadcasts stay local.
local GROUP, SPACING, GROUPS_PER_ROW = 10, 40, 16
local OFFSETS = { [0] = { 0, -1 }, { 1, -1 }, { 1, 0 }, { 1, 1 }, { 0, 1 }, { -1, 1 }, { -1, 0 }, { -1, -1 } }
local LOOSE = { loose = true }

---By id. With the objects as keys, `pairs` would follow their addresses, and `sockbot test` would not repeat itself.
---@alias Mir2Objects table<integer, Mir2Object>

---Its capitalised fields are those of the packet that announces it.
---@class Mir2Object
---@field packet string
---@field ObjectID integer? given by `world.add`, as is `near`
---@field Location { X: integer, Y: integer }
---@field blocks boolean?
---@field client Bot?
---@field near Mir2Objects?
---@field [string] any

local world = { MAP = { MapIndex = 1, FileName = "practice", Title = "Practice Field" } }
---Squares as wide as the view, so that all an object sees is in the nine around it.
---@type table<integer, Mir2Objects>
local squares = {}
local last_id = 0

---@param x integer
---@param y integer
---@return Mir2Objects
local function square_at(x, y)
  local key = x // VIEW * SIZE + y // VIEW
  squares[key] = squares[key] or {}
  return squares[key]
end

---@param object Mir2Object
---@param packet string
---@param fields table?
function world.tell(object, packet, fields)
  if object.client then
    -- Its connection may have closed in this same turn.
    pcall(object.client.send, object.client, packet, fields, LOOSE)
  end
end

---@param object Mir2Object
---@param packet string
---@param fields table
function world.tell_near(object, packet, fields)
  for _, other in pairs(object.near) do
    world.tell(other, packet, fields)
  end
end

---@param from { X: integer, Y: integer }
---@param to { X: integer, Y: integer }
---@return integer
function world.distance(from, to)
  return math.max(math.abs(from.X - to.X), math.abs(from.Y - to.Y))
end

---@param from { X: integer, Y: integer }
---@param direction integer
---@return { X: integer, Y: integer }
function world.ahead(from, direction)
  local offset = OFFSETS[direction % 8]
  return { X = from.X + offset[1], Y = from.Y + offset[2] }
end

---@param index integer
---@return { X: integer, Y: integer }
function world.start_point(index)
  local group = (index - 1) // GROUP
  return { X = SPACING * (1 + group % GROUPS_PER_ROW), Y = SPACING * (1 + group // GROUPS_PER_ROW % GROUPS_PER_ROW) }
end

---@param place { X: integer, Y: integer }
---@param fits fun(object: Mir2Object): any
---@return Mir2Object?
function world.find_at(place, fits)
  for _, object in pairs(square_at(place.X, place.Y)) do
    if object.Location.X == place.X and object.Location.Y == place.Y and fits(object) then
      return object
    end
  end
end

---A short wall stands three cells west of each start point.
---@param place { X: integer, Y: integer }
---@return boolean
function world.is_open(place)
  local x, y = place.X, place.Y
  local is_wall = x < 0 or y < 0 or x >= SIZE or y >= SIZE or ((x + 3) % SPACING == 0 and (y + 2) % SPACING <= 4)
  return not is_wall and not world.find_at(place, function(object)
    return object.blocks
  end)
end

---@param one Mir2Object
---@param other Mir2Object
local function part(one, other)
  one.near[other.ObjectID] = nil
  other.near[one.ObjectID] = nil
  world.tell(one, "ObjectRemove", other)
  world.tell(other, "ObjectRemove", one)
end

---@param object Mir2Object
---@param to { X: integer, Y: integer }
function world.move(object, to)
  square_at(object.Location.X, object.Location.Y)[object.ObjectID] = nil
  object.Location = to
  for _, other in pairs(object.near) do
    if world.distance(to, other.Location) > VIEW then
      part(object, other)
    end
  end
  for square = 0, 8 do
    for _, other in pairs(square_at(to.X + (square % 3 - 1) * VIEW, to.Y + (square // 3 - 1) * VIEW)) do
      if not object.near[other.ObjectID] and world.distance(to, other.Location) <= VIEW then
        object.near[other.ObjectID] = other
        other.near[object.ObjectID] = object
        world.tell(object, other.packet, other)
        world.tell(other, object.packet, object)
      end
    end
  end
  square_at(to.X, to.Y)[object.ObjectID] = object
end

---@return integer
function world.new_id()
  last_id = last_id + 1
  return last_id
end

---@param object Mir2Object
function world.add(object)
  object.ObjectID = object.ObjectID or world.new_id()
  object.near = {}
  world.move(object, object.Location)
end

---@param object Mir2Object
function world.remove(object)
  square_at(object.Location.X, object.Location.Y)[object.ObjectID] = nil
  object.client = nil
  for _, other in pairs(object.near) do
    part(object, other)
  end
end

return world
