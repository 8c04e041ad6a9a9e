-- A character in the world: its steps and blows, at Crystal's pace, and its chat.

local bag = require "mir2.bag"
local camp = require "mir2.camp"
local world = require "mir2.world"

local STEP_SECONDS, TURN_SECONDS, RUN_UP_SECONDS = 0.6, 0.35, 1.2
local BLOW_SECONDS, AFTER_BLOW_SECONDS = 1.386, 0.55
local MAX_HEALTH, MAX_MANA, HEALTH_STAT = 18, 14, 12
local LONGEST_LINE, LONGEST_ROW, ROW_SECONDS, MUTE_SECONDS = 80, 6, 2, 300
local SYSTEM, HINT, WHISPER_IN, WHISPER_OUT = 2, 3, 6, 7
local FOREVER = { timeout = math.huge }

local player = {}
---By character index, so that a character comes back where it left.
---@type table<integer, Mir2Object>
local saved = {}
---By name, in lower case.
---@type table<string, Mir2Object>
local online = {}

---An early action is not refused, but held until the delay of the last is over.
---@param me Mir2Object
---@param client Bot
---@param not_before number
---@return boolean is_still_playing
local function await_turn(me, client, not_before)
  while client:now() < math.max(me.ready_at, not_before) do
    client:sleep(math.max(me.ready_at, not_before) - client:now())
  end
  return me.client == client
end

---@param me Mir2Object
---@param request table
---@param name "Turn"|"Walk"|"Run"
local function move(me, request, name)
  local client = me.client
  if not (client and await_turn(me, client, 0)) then
    return
  end
  local now, to = client:now(), me.Location
  local is_allowed = not me.Dead and (name ~= "Run" or now <= me.run_up_ends)
  for _ = 1, ({ Turn = 0, Walk = 1, Run = 2 })[name] do
    to = world.ahead(to, request.Direction)
    is_allowed = is_allowed and world.is_open(to)
  end
  if is_allowed then
    me.Direction = request.Direction
    me.ready_at = now + (name == "Turn" and TURN_SECONDS or STEP_SECONDS)
    me.run_up_ends = name == "Turn" and -1 or now + RUN_UP_SECONDS
    world.move(me, to)
    world.tell_near(me, "Object" .. name, me)
    client:count("steps")
  end
  world.tell(me, "UserLocation", me)
end

---@param me Mir2Object
---@param request table
local function attack(me, request)
  local client = me.client
  if not (client and await_turn(me, client, me.next_blow)) then
    return
  end
  world.tell(me, "UserLocation", me)
  if not me.Dead then
    me.Direction = request.Direction
    me.ready_at = client:now() + AFTER_BLOW_SECONDS
    me.next_blow = client:now() + BLOW_SECONDS
    world.tell_near(me, "ObjectAttack", { ObjectID = me.ObjectID, Location = me.Location, Direction = me.Direction })
    camp.strike(me, world.ahead(me.Location, me.Direction))
  end
end

---@param me Mir2Object
local function revive(me)
  if me.Dead then
    local client = me.client
    world.remove(me)
    me.client = client
    me.Dead = false
    me.HP = me.max_health
    me.Location = world.start_point(me.RealId)
    world.tell(me, "HealthChanged", me)
    local map = world.MAP
    world.tell(me, "MapChanged", { MapIndex = 1, FileName = map.FileName, Title = map.Title, Location = me.Location })
    world.add(me)
    world.tell(me, "Revived")
  end
end

---@param me Mir2Object
---@param now number
---@return boolean
local function is_muted(me, now)
  me.row = now < me.last_line + ROW_SECONDS and me.row + 1 or 1
  me.last_line = now
  if me.row > LONGEST_ROW and now >= me.muted_until then
    me.muted_until = now + MUTE_SECONDS
  end
  return now < me.muted_until
end

---@param me Mir2Object
---@param request table
local function chat(me, request)
  local client, line = me.client, request.Message
  local name, whisper = line:match("^/(%S+)(.*)")
  if utf8.len(line) > LONGEST_LINE then
    client:send("Disconnect", { Reason = 2 })
    client:quit()
  elseif is_muted(me, client:now()) then
    client:send("Chat", { Message = "You are muted for talking too fast.", Type = SYSTEM })
  elseif name and online[name:lower()] then
    client:send("Chat", { Message = line, Type = WHISPER_OUT })
    world.tell(online[name:lower()], "Chat", { Message = me.Name .. "=>" .. whisper, Type = WHISPER_IN })
  elseif name then
    client:send("Chat", { Message = "Could not find " .. name .. ".", Type = SYSTEM })
  else
    local said = { ObjectID = me.ObjectID, Text = me.Name .. ": " .. line }
    world.tell(me, "ObjectChat", said)
    world.tell_near(me, "ObjectChat", said)
    client:count("chats")
  end
end

local HANDLERS = {
  Turn = move, Walk = move, Run = move, Chat = chat, Attack = attack, TownRevive = revive,
  PickUp = bag.pick_up, UseItem = bag.use, CallNPC = bag.talk, BuyItem = bag.buy,
}

---@param character table
---@return Mir2Object
local function new_player(character)
  return {
    packet = "ObjectPlayer", blocks = true,
    RealId = character.Index, Name = character.Name, Class = character.Class, Gender = character.Gender,
    Level = 1, HP = MAX_HEALTH, MP = MAX_MANA, max_health = MAX_HEALTH, Gold = 0, Inventory = bag.new(),
    Location = world.start_point(character.Index), Direction = 4,
    ready_at = 0, next_blow = 0, run_up_ends = -1, row = 0, last_line = 0, muted_until = 0,
  }
end

---Returns when the player logs out.
---@param client Bot
---@param character table
function player.play(client, character)
  local me = saved[character.Index] or new_player(character)
  if me.client then
    world.remove(me)
  end
  saved[character.Index] = me
  online[me.Name:lower()] = me
  me.client = client
  me.ObjectID = world.new_id()
  world.tell(me, "Chat", { Message = "Welcome to the sockbot practice server.", Type = HINT })
  if me.Dead then
    me.Dead = false
    me.HP = me.max_health
  end
  world.tell(me, "NewItemInfo", { Info = bag.POTION })
  world.tell(me, "MapInformation", world.MAP)
  world.tell(me, "UserInformation", me)
  world.tell(me, "BaseStatsInfo", { Stats = { Stats = { { Type = HEALTH_STAT, Base = MAX_HEALTH } } } })
  camp.settle(world.start_point(character.Index))
  world.add(me)
  world.tell(me, "SwitchGroup")

  local function leave()
    if me.client == client then
      online[me.Name:lower()] = nil
      world.remove(me)
    end
  end
  local handles = { client:on_event("disconnect", leave) }
  for packet, handle in pairs(HANDLERS) do
    handles[#handles + 1] = client:on(packet, function(request)
      handle(me, request, packet)
    end)
  end
  client:expect("LogOut", FOREVER)
  for _, handle in ipairs(handles) do
    client:off(handle)
  end
  leave()
end

return player
