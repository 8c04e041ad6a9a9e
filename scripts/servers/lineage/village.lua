-- Entering the world, stepping and speaking. Each dozen players get their own copy of the village, where all see all.

local LOOSE = { loose = true }
local MAP, START_X, START_Y = 2005, 32691, 32864
local PLAYERS_PER_COPY = 12
local PLAYER_FLAG, KNIGHT_GFX = 4, 61
local OFFSETS = { [0] = { 0, -1 }, { 1, -1 }, { 1, 0 }, { 1, 1 }, { 0, 1 }, { -1, 1 }, { -1, 0 }, { -1, -1 } }
local LEAST_STEP_SECONDS, STRIKES = 0.66, 10
local MUTE_SECONDS = 120
local NOT_ONLINE, MUTED_NOW, STILL_MUTED, TOO_FAST = 73, 153, 242, 945

---@class Copy
---@field players table<integer, { client: Bot, character: table }> by object id
---@field count integer

---@type Copy[]
local copies = {}
---@type table<string, Bot>
local by_name = {}
local last_id = 0x10000000

local village = {}

---@return integer
function village.new_id()
  last_id = last_id + 1
  return last_id
end

---@param copy Copy
---@param packet string
---@param fields table
---@param except table?
local function broadcast(copy, packet, fields, except)
  for _, player in pairs(copy.players) do
    if player.character ~= except then
      pcall(player.client.send, player.client, packet, fields, LOOSE)
    end
  end
end

---@param me table
---@return table fields of S_CHARPACK
local function pack(me)
  return { object_id = me.object_id, name = me.name, x = me.x, y = me.y, gfx = KNIGHT_GFX, flags = PLAYER_FLAG }
end

---@return Copy
local function copy_with_room()
  for _, copy in ipairs(copies) do
    if copy.count < PLAYERS_PER_COPY then
      return copy
    end
  end
  table.insert(copies, { players = {}, count = 0 })
  return copies[#copies]
end

---@param client Bot
---@return fun(): boolean is_legal
local function speed_check(client)
  local last_step, strikes = -math.huge, 0
  return function()
    strikes = client.now() - last_step < LEAST_STEP_SECONDS and strikes + 1 or math.max(strikes - 1, 0)
    last_step = client.now()
    return strikes < STRIKES or not client.vars.check_speed
  end
end

---@param client Bot
---@param me table
---@param copy Copy
local function follow_moves(client, me, copy)
  local is_taiwan, is_legal = (client.vars.language or 3) == 3, speed_check(client)
  client:on("C_MOVECHAR", function(step)
    local from, heading = is_taiwan and me or step, is_taiwan and step.heading ~ 0x49 or step.heading
    if not is_legal() then
      client:send("S_SERVERMSG", { message_id = TOO_FAST })
      client:send("S_DISCONNECT")
      client:quit()
    elseif OFFSETS[heading] then
      local moved = { object_id = me.object_id, x = from.x, y = from.y, heading = heading }
      me.x = from.x + OFFSETS[heading][1]
      me.y = from.y + OFFSETS[heading][2]
      me.heading = heading
      broadcast(copy, "S_MOVEOBJECT", moved, me)
      client:count("steps")
    end
  end)
  client:on("C_CHANGEHEADING", function(turn)
    me.heading = turn.heading
    broadcast(copy, "S_CHANGEHEADING", me, me)
  end)
end

---@param client Bot
---@param me table
---@param copy Copy
local function relay_chat(client, me, copy)
  local burst_began, burst, muted_until = -math.huge, 0, -math.huge
  client:on("C_CHAT", function(said)
    local now = client.now()
    if now < muted_until then
      return client:send("S_SERVERMSG", { message_id = STILL_MUTED })
    end
    local text = (said.channel == 2 and "<%s> %s" or "%s: %s"):format(me.name, said.text)
    local line = { channel = said.channel, object_id = me.object_id, text = text, x = me.x, y = me.y }
    broadcast(copy, "S_NORMALCHAT", line)
    client:count("chats")
    if now - burst_began > 2 then
      burst_began = now
      burst = 0
    end
    burst = burst + 1
    if burst >= 4 then
      muted_until = now + MUTE_SECONDS
      client:send("S_SERVERMSG", { message_id = MUTED_NOW })
    end
  end)
  client:on("C_CHATWHISPER", function(said)
    local listener = by_name[said.target:lower()]
    if not listener then
      return client:send("S_SERVERMSG", { message_id = NOT_ONLINE, args = { said.target } })
    end
    client:send("S_GLOBALCHAT", { channel = 9, text = ("-> (%s) %s"):format(said.target, said.text) })
    pcall(listener.send, listener, "S_WHISPERCHAT", { sender = me.name, text = said.text })
  end)
end

---Puts the player on the starting tile, or back where it was, and shows it the others.
---@param client Bot
---@param me table
---@param is_restart boolean?
function village.place(client, me, is_restart)
  if is_restart or not me.x then
    me.x, me.y = START_X, START_Y
  end
  client:send("S_OWNCHARSTATUS", me, LOOSE)
  client:send("S_MAPID", { map_id = MAP })
  client:send("S_CHARPACK", pack(me), LOOSE)
  for _, other in pairs(me.copy.players) do
    if other.character ~= me then
      client:send("S_CHARPACK", pack(other.character), LOOSE)
    end
  end
  broadcast(me.copy, "S_CHARPACK", pack(me), me)
end

---@param client Bot
---@param me table
function village.enter(client, me)
  local copy = copy_with_room()
  me.object_id = me.object_id or village.new_id()
  me.copy = copy
  me.hp = me.hp > 0 and me.hp or me.max_hp
  client:send("S_LOGINTOGAME")
  village.place(client, me)

  copy.players[me.object_id] = { client = client, character = me }
  copy.count = copy.count + 1
  by_name[me.name:lower()] = client
  client:on_event("disconnect", function()
    copy.players[me.object_id] = nil
    copy.count = copy.count - 1
    by_name[me.name:lower()] = nil
    broadcast(copy, "S_REMOVE_OBJECT", me)
  end)
  client:every(50, function()
    client:send("S_GAMETIME", { game_time = os.time() * 6 % (1 << 31) })
  end)
  follow_moves(client, me, copy)
  relay_chat(client, me, copy)
end

return village
