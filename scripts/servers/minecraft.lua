-- A practice Minecraft server for bots: status, offline login, an empty world, chat and keep-alives, in any version.
-- The command /menu opens a menu.
-- It sends too little for a real game client to play on it.
--   --set world=true      give each player ground, trees and a chest, to dig and build with
--   --set max_players=N   refuse logins beyond this many
--   --set compression=N   the compression threshold; -1 for none

local SPAWN = { x = 8.5, y = 64, z = 8.5 }
local KEEP_ALIVE_SECONDS = 5
local LONGEST_STEP = 10
local JSON_NAMES_FROM = 393
local NUMBERED_MENUS_FROM = 477
local NBT_TEXT_FROM = 765
local COMPONENTS_FROM = 766
local MENU = { [2] = "Survival", [6] = "Creative" }
local MENU_WINDOW = 1
local LOOSE = { loose = true }

---@type table<string, Bot>
local players = {}
---The same by their connections' numbers, which `pairs` visits in the same order in every run.
---@type table<integer, Bot>
local by_number = {}
local player_count = 0

---@param text string
---@return string
local function json_string(text)
  local escaped = text:gsub('[%c"\\]', function(character)
    return ("\\u%04x"):format(character:byte())
  end)
  return '"' .. escaped .. '"'
end

---@param text string
---@return string
local function json_text(text)
  return '{"text":' .. json_string(text) .. "}"
end

---@param client Bot
---@param text string
---@return string|table
local function component(client, text)
  return client.protocol.number >= NBT_TEXT_FROM and { type = "string", value = text } or json_text(text)
end

---@param client Bot
---@param packet string
---@param reason string|table
local function kick(client, packet, reason)
  client:send(packet, { reason = reason })
  client:quit()
end

---@param client Bot
local function answer_status(client)
  client:on("ping_start", function()
    local status = '{"version":{"name":%s,"protocol":%d},"players":{"max":%d,"online":%d},"description":%s}'
    local version, most = json_string(client.protocol.version or "custom"), client.vars.max_players or 100000
    local motd = json_text("sockbot practice server")
    client:send("server_info", { response = status:format(version, client.protocol.number, most, player_count, motd) })
  end)
  client:send("ping", (client:expect("ping")))
end

---@param client Bot
---@param name string
---@param number integer
---@return string? reason
local function refusal(client, name, number)
  if number ~= client.protocol.number then
    return "Incompatible client! Please use " .. (client.protocol.version or client.protocol.number)
  elseif not name:match("^[%w_]+$") or #name > 16 then
    return "Invalid characters in username"
  elseif player_count >= (client.vars.max_players or math.huge) and not players[name] then
    return "The server is full"
  end
end

---A load test needs none, and does not pay for it.
---@param client Bot
---@return table?
local function world_of(client)
  return client.vars.world and require "minecraft.world" or nil
end

---Takes the client as far as the play state.
---@param client Bot
---@param number integer
---@return string name
local function log_in(client, number)
  if number ~= client.protocol.number then
    -- Another version's next packet may not even decode.
    kick(client, "disconnect", json_text(refusal(client, "", number) or ""))
  end
  local name = client:expect("login_start").username
  local reason = refusal(client, name, number)
  if reason then
    kick(client, "disconnect", json_text(reason))
  end

  local earlier = players[name]
  players[name] = client
  by_number[client.id] = client
  player_count = player_count + 1
  client:on_event("disconnect", function()
    players[name] = players[name] ~= client and players[name] or nil
    by_number[client.id] = nil
    player_count = player_count - 1
  end)
  if earlier then
    -- It may be in any state, with or without a way to be told.
    local displaced = component(client, "You logged in from another location")
    pcall(earlier.send, earlier, "kick_disconnect", { reason = displaced })
    earlier:quit()
  end

  local threshold = client.vars.compression or 256
  if threshold >= 0 then
    client:send("compress", { threshold = threshold })
  end
  client:send("success", { uuid = client:call("offline_uuid", name), username = name }, LOOSE)
  if client:has("login_acknowledged") then
    client:expect("login_acknowledged")
    local world = world_of(client)
    if world then
      world.configure(client)
    end
    client:send("finish_configuration")
    client:expect("finish_configuration")
  end
  return name
end

---@param client Bot
local function follow_moves(client)
  local at, teleports = SPAWN, 0
  local function place()
    teleports = teleports + 1
    client:send("position", { x = at.x, y = at.y, z = at.z, teleportId = teleports }, LOOSE)
  end
  client:on({ "position", "position_look" }, function(to)
    local distance = math.sqrt((to.x - at.x) ^ 2 + (to.y - at.y) ^ 2 + (to.z - at.z) ^ 2)
    if distance <= LONGEST_STEP then
      at = to
      client:count("steps", distance > 0 and 1 or 0)
    else
      place()
    end
  end)
  place()
end

---@param client Bot
---@param line string
---@return string packet
---@return table fields
local function system_line(client, line)
  local text = component(client, line)
  return client:has("system_chat") and "system_chat" or "chat", { content = text, message = text, type = 1 }
end

---A stone with that name, or an empty slot.
---@param client Bot
---@param name string?
---@return table
local function button(client, name)
  if not name then
    return { present = false, blockId = -1, itemId = -1, itemCount = 0 }
  end
  local stack = { present = true, blockId = 1, itemId = 1, itemCount = 1 }
  if client.protocol.number >= COMPONENTS_FROM then
    stack.addedComponentCount = 1
    stack.components = { { type = "custom_name", data = component(client, name) } }
  else
    local text = client.protocol.number >= JSON_NAMES_FROM and json_text(name) or name
    local display = { type = "compound", value = { Name = { type = "string", value = text } } }
    stack.nbtData = { type = "compound", value = { display = display } }
  end
  return stack
end

---@param client Bot
local function show_menu(client)
  local title = component(client, "Servers")
  local one_row = client.protocol.number >= NUMBERED_MENUS_FROM and 0 or "minecraft:chest"
  local window = { windowId = MENU_WINDOW, inventoryType = one_row, windowTitle = title, slotCount = 9 }
  client:send("open_window", window, LOOSE)
  local items = {}
  -- The player's own 36 slots follow the menu's.
  for slot = 0, 9 + 36 - 1 do
    items[slot + 1] = button(client, MENU[slot])
  end
  client:send("window_items", { windowId = MENU_WINDOW, items = items, carriedItem = button(client) }, LOOSE)
end

---@param client Bot
local function answer_menu(client)
  if client:has("chat_command") then
    client:on("chat_command", function(said)
      if said.command == "menu" then
        show_menu(client)
      end
    end)
  end
  client:on("window_click", function(click)
    if client.vars.world and click.windowId ~= MENU_WINDOW then
      return
    end
    local choice = click.windowId == MENU_WINDOW and MENU[click.slot]
    if choice then
      local packet, fields = system_line(client, "You chose " .. choice)
      client:send(packet, fields, LOOSE)
    end
    client:send("close_window", { windowId = click.windowId })
  end)
end

---@param client Bot
---@param name string
local function relay_chat(client, name)
  client:on(client:has("system_chat") and "chat_message" or "chat", function(said)
    if said.message == "/menu" then
      return show_menu(client)
    end
    local packet, fields = system_line(client, ("<%s> %s"):format(name, said.message))
    for _, player in pairs(by_number) do
      if player.is_playing then
        pcall(player.send, player, packet, fields, LOOSE)
      end
    end
    client:count("chats")
  end)
end

---@param client Bot
local function keep_alive(client)
  client:every(KEEP_ALIVE_SECONDS, function()
    local id = math.random(1, 1 << 30)
    client:send("keep_alive", { keepAliveId = id })
    local answered, answer = pcall(client.expect, client, "keep_alive")
    if (answered and answer.keepAliveId ~= id) or (not answered and answer.cause == "timeout") then
      kick(client, "kick_disconnect", component(client, "Timed out"))
    end
  end)
end

---@param client Bot
return function(client)
  local handshake = client:expect("set_protocol")
  if handshake.nextState == 1 then
    answer_status(client)
    client:quit()
    return
  end
  local name = log_in(client, handshake.protocolVersion)
  local world, world_name = world_of(client), "minecraft:overworld"
  local login = {
    entityId = client.id,
    worldNames = { world_name },
    worldName = world_name,
    worldType = world_name,
    worldState = { name = world_name, previousGamemode = 255 },
    maxPlayers = 100,
    viewDistance = 2,
    simulationDistance = 2,
  }
  if world then
    world.describe(client, login)
  end
  client:send("login", login, LOOSE)
  client:send("update_health", { health = 20, food = 20, foodSaturation = 5 })
  client.is_playing = true
  follow_moves(client)
  if world then
    world.enter(client, SPAWN, component(client, "Chest"))
  end
  relay_chat(client, name)
  answer_menu(client)
  keep_alive(client)
end
