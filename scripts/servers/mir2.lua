-- A practice Legend of Mir 2 server for bots, with Crystal's login, refusals and pacing. Accounts live in memory.
-- Each start point has three hens that peck back and drop gold, and a trader who sells potions.
--   --set max_players=N       connections beyond this many get no greeting until one leaves
--   --set version_hash=MD5    refuse any other client
--   --set stock_limits=true   block an address as a stock server does

local gate = require "mir2.gate"
local login = require "mir2.login"
local player = require "mir2.player"

local IDLE_SECONDS = 10
local LISTENED_TO = {
  "ClientVersion", "KeepAlive", "NewAccount", "Login", "NewCharacter", "StartGame", "Turn", "Walk", "Run", "Chat",
  "Attack", "PickUp", "UseItem", "CallNPC", "BuyItem",
}

---@param client Bot
local function drop_when_idle(client)
  local last_heard = client:now()
  client:on(LISTENED_TO, function()
    last_heard = client:now()
  end)
  client:every(1, function()
    if client:now() - last_heard > IDLE_SECONDS then
      client:quit()
    end
  end)
end

---@param client Bot
return function(client)
  gate.admit(client)
  drop_when_idle(client)
  client:on("KeepAlive", function(request)
    client:send("KeepAlive", request)
  end)
  client:on("Disconnect", function()
    client:quit()
  end)

  client:send("Connected")
  login.check_version(client)
  local account = login.log_in(client)
  while true do
    player.play(client, login.select_character(client, account))
    client:send("LogOutSuccess", { Characters = account.characters })
  end
end
