-- A server for the examples of docs/minecraft-networks.md, from 1.21.6 on: a hub with a sidebar, a bar and a title.
--   --set password=WORD   asks for it with a dialog before the join, and kicks after 5 s without it

local LOOSE = { loose = true }

---@param value string
---@return table
local function text(value)
  return { type = "string", value = value }
end

---@param members table
---@return table
local function compound(members)
  return { type = "compound", value = members }
end

---@param client Bot
local function ask_for_password(client)
  local input = { type = text("text"), key = text("password"), label = text("Password") }
  local submit = compound({ type = text("dynamic/custom"), id = text("hub:login") })
  client:send("show_dialog", {
    dialog = compound({
      type = text("notice"),
      title = text("Login"),
      inputs = { type = "list", value = { type = "compound", value = { input } } },
      action = compound({ label = text("Log in"), action = submit }),
    }),
  })
  local answered, click = pcall(client.expect, client, "custom_click_action", { timeout = 5 })
  if not answered or click.nbt.value.password.value ~= tostring(client.vars.password) then
    client:send("disconnect", { reason = text(answered and "Wrong password!" or "Too slow") })
    client:quit()
  end
end

---@param client Bot
---@param name string
local function show_hub(client, name)
  local player = { uuid = client:call("offline_uuid", name), player = { name = name }, listed = 1 }
  client:send("player_info", { action = { add_player = true, update_listed = true }, data = { player } }, LOOSE)
  client:send("scoreboard_objective", { name = "hub", displayText = text("Lobby") }, LOOSE)
  client:send("scoreboard_display_objective", { name = "hub", position = 1 })
  client:send("scoreboard_score", { itemName = "a", scoreName = "hub", display_name = text("Coins: 120") }, LOOSE)
  client:send("boss_bar", { title = text("Double coins"), health = 1 }, LOOSE)
  client:send("set_title_text", { text = text("Welcome") })
  client:send("action_bar", { text = text("Pick a game") })
end

---@param client Bot
return function(client)
  local name = client:expect("login_start").username
  client:send("success", { username = name }, LOOSE)
  client:expect("login_acknowledged")
  if client.vars.password then
    ask_for_password(client)
  end
  client:send("finish_configuration")
  client:expect("finish_configuration")
  client:send("login", {}, LOOSE)
  client:send("position", {}, LOOSE)
  if client.vars.password then
    client:send("system_chat", { content = text("Successful login!") }, LOOSE)
  end
  show_hub(client, name)
  client:every(5, function()
    client:send("keep_alive", { keepAliveId = 1 })
  end)
end
