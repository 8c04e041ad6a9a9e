-- What stands at each start point: a trader, and hens that peck back. They act only when struck, so idle ones are free.

local world = require "mir2.world"

local TRADER, NESTS = { -1, 5 }, { { -1, -4 }, { 2, -4 }, { 5, -3 } }
local HEN_HEALTH, BLOW, PECK, GOLD = 10, 5, 5, 50
local MAX_HEAPS = 5

local camp = {}
---@type table<string, true>
local settled = {}

---@param place { X: integer, Y: integer }
---@param heaps Mir2Object[] what the hens of this nest have dropped, oldest first
local function hatch(place, heaps)
  world.add {
    packet = "ObjectMonster", blocks = true, Name = "Hen", Location = place, life = HEN_HEALTH, heaps = heaps,
  }
end

---@param start { X: integer, Y: integer }
function camp.settle(start)
  local key = start.X .. "," .. start.Y
  if not settled[key] then
    settled[key] = true
    local counter = { X = start.X + TRADER[1], Y = start.Y + TRADER[2] }
    world.add { packet = "ObjectNPC", blocks = true, Name = "Trader_Ann", Location = counter }
    for _, nest in ipairs(NESTS) do
      hatch({ X = start.X + nest[1], Y = start.Y + nest[2] }, {})
    end
  end
end

---@param hen Mir2Object
local function die(hen)
  world.tell_near(hen, "ObjectDied", hen)
  world.remove(hen)
  local heap = { packet = "ObjectGold", Gold = GOLD, Location = world.ahead(hen.Location, math.random(3, 5)) }
  world.add(heap)
  table.insert(hen.heaps, heap)
  if #hen.heaps > MAX_HEAPS then
    world.remove(table.remove(hen.heaps, 1))
  end
  hatch(hen.Location, hen.heaps)
end

---@param hen Mir2Object
---@param me Mir2Object
local function peck(hen, me)
  me.HP = math.max(me.HP - PECK, 0)
  world.tell_near(hen, "ObjectAttack", hen)
  world.tell(me, "Struck", { AttackerID = hen.ObjectID })
  world.tell(me, "DamageIndicator", { ObjectID = me.ObjectID, Damage = -PECK })
  world.tell(me, "HealthChanged", me)
  if me.HP == 0 then
    me.Dead = true
    world.tell(me, "Death", me)
    world.tell_near(me, "ObjectDied", me)
  end
end

---@param me Mir2Object
---@param place { X: integer, Y: integer }
function camp.strike(me, place)
  local hen = world.find_at(place, function(object)
    return object.life
  end)
  if not hen then
    return
  end
  hen.life = hen.life - BLOW
  world.tell_near(hen, "ObjectStruck", { ObjectID = hen.ObjectID, AttackerID = me.ObjectID, Location = place })
  world.tell_near(hen, "DamageIndicator", { ObjectID = hen.ObjectID, Damage = -BLOW })
  world.tell(me, "ObjectHealth", { ObjectID = hen.ObjectID, Percent = 100 * hen.life // HEN_HEALTH })
  if hen.life > 0 then
    peck(hen, me)
  else
    die(hen)
  end
end

return camp
