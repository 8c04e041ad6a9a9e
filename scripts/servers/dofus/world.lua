-- The maps, and walking and talking on them. They lie in a row from map 1, joined at their left and right edges.

local shop = require "dofus.shop"

local LOOSE = { loose = true }
local CELLS, COLUMNS = 560, 14
local ROLE_PLAY, PRIVATE_CHANNEL, NO_SUCH_PLAYER = 1, 9, 1
---New characters fill one map after another, which keeps every broadcast small.
local CHARACTERS_PER_MAP = 10

local world = {}

---@alias DofusPlayer { client: Bot, character: DofusCharacter }

---By map, and then by the character's id.
---@type table<integer, table<integer, DofusPlayer>>
local maps = {}
---@type table<string, DofusPlayer>
local by_name = {}

---@param serial integer
---@return integer map, integer cell
function world.birthplace(serial)
  return (serial - 1) // CHARACTERS_PER_MAP + 1, 296 + (serial - 1) % CHARACTERS_PER_MAP
end

---@param map integer
---@param packet string
---@param fields table
local function broadcast(map, packet, fields)
  for _, player in pairs(maps[map]) do
    pcall(player.client.send, player.client, packet, fields, LOOSE)
  end
end

---@param character DofusCharacter
---@return table
local function actor(character)
  return {
    _type = "GameRolePlayCharacterInformations",
    contextualId = character.id,
    name = character.name,
    disposition = { _type = "EntityDispositionInformations", cellId = character.cell, direction = 1 },
    humanoidInfo = { _type = "HumanInformations", sex = character.sex },
  }
end

---@param cell integer
---@return integer x, integer y
local function coordinates(cell)
  local row, column = cell // COLUMNS, cell % COLUMNS
  return column + (row + 1) // 2, column - row // 2
end

---@param client Bot
---@param character DofusCharacter
local function hold_still(client, character)
  local x, y = coordinates(character.cell)
  client:send("GameMapNoMovementMessage", { cellX = x, cellY = y }, LOOSE)
end

---Whether the keys start where the character stands, and go in straight lines over the map.
---@param keys integer[]
---@param start integer
---@return boolean
local function is_walkable(keys, start)
  local x, y = coordinates(start)
  for _, key in ipairs(keys) do
    local next_x, next_y = coordinates(key & 0xfff)
    local dx, dy = math.abs(next_x - x), math.abs(next_y - y)
    if key & 0xfff >= CELLS or (dx ~= 0 and dy ~= 0 and dx ~= dy) then
      return false
    end
    x, y = next_x, next_y
  end
  return #keys > 1 and keys[1] & 0xfff == start
end

---@param client Bot
---@param character DofusCharacter
local function follow_moves(client, character)
  local destination
  client:on("GameMapMovementRequestMessage", function(request)
    local keys = request.keyMovements
    if destination or not is_walkable(keys, character.cell) then
      return hold_still(client, character)
    end
    destination = keys[#keys] & 0xfff
    broadcast(character.map, "GameMapMovementMessage", { keyMovements = keys, actorId = character.id })
  end)
  client:on("GameMapMovementConfirmMessage", function()
    character.cell = destination or character.cell
    destination = nil
    client:count("walks")
  end)
  client:on("GameMapMovementCancelMessage", function(cancel)
    character.cell = destination and cancel.cellId % CELLS or character.cell
    destination = nil
  end)
end

---@param client Bot
---@param character DofusCharacter
local function relay_chat(client, character)
  ---@param content string
  ---@param channel integer
  ---@return table
  local function line(content, channel)
    return { content = content, channel = channel, senderId = character.id, senderName = character.name }
  end
  client:on("ChatClientMultiMessage", function(said)
    broadcast(character.map, "ChatServerMessage", line(said.content, said.channel))
    client:count("chats")
  end)
  client:on("ChatClientPrivateMessage", function(said)
    local receiver = by_name[(type(said.receiver) == "table" and said.receiver.name or said.receiver):lower()]
    if not receiver then
      return client:send("ChatErrorMessage", { reason = NO_SUCH_PLAYER })
    end
    local fields = line(said.content, PRIVATE_CHANNEL)
    fields.receiverId = receiver.character.id
    fields.receiverName = receiver.character.name
    receiver.client:send("ChatServerMessage", fields, LOOSE)
    client:send("ChatServerCopyMessage", fields, LOOSE)
  end)
end

---@param player DofusPlayer
local function arrive(player)
  local character = player.character
  maps[character.map] = maps[character.map] or {}
  broadcast(character.map, "GameRolePlayShowActorMessage", { informations = actor(character) })
  maps[character.map][character.id] = player
  player.client:send("CurrentMapMessage", { mapId = character.map }, LOOSE)
end

---@param character DofusCharacter
local function depart(character)
  maps[character.map][character.id] = nil
  broadcast(character.map, "GameContextRemoveElementMessage", { id = character.id })
end

---@param client Bot
---@param character DofusCharacter
function world.enter(client, character)
  client:send("GameContextDestroyMessage")
  client:send("GameContextCreateMessage", { context = ROLE_PLAY })
  local player = { client = client, character = character }
  by_name[character.name:lower()] = player
  arrive(player)
  client:on_event("disconnect", function()
    if maps[character.map][character.id] == player then
      by_name[character.name:lower()] = nil
      depart(character)
    end
  end)
  client:on("MapInformationsRequestMessage", function()
    local actors = { shop.KEEPER }
    for _, other in pairs(maps[character.map]) do
      actors[#actors + 1] = actor(other.character)
    end
    client:send("MapComplementaryInformationsDataMessage", { mapId = character.map, actors = actors }, LOOSE)
    -- As Giny does.
    if client:has("CharacterLoadingCompleteMessage") then
      hold_still(client, character)
    end
  end)
  client:on("ChangeMapMessage", function(request)
    local step, column = math.tointeger(request.mapId - character.map), character.cell % COLUMNS
    if (step == 1 and column == COLUMNS - 1) or (step == -1 and column == 0 and character.map > 1) then
      depart(character)
      character.map = character.map + step
      character.cell = character.cell - step * (COLUMNS - 1)
      arrive(player)
    end
  end)
  follow_moves(client, character)
  relay_chat(client, character)
  shop.serve(client, character)
end

return world
