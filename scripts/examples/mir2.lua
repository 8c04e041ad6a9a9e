-- Legend of Mir 2: looks around, walks a square, greets the players it sees and logs out.

local DOWN = 4

---@param bot Bot
return function(bot)
  local players = {}
  bot:on("ObjectPlayer", function(player)
    players[player.ObjectID] = player.Name
  end)
  bot:on("ObjectRemove", function(object)
    players[object.ObjectID] = nil
  end)
  bot:on("UserInformation", function(me)
    print(("%s is level %d, with %d health"):format(me.Name, me.Level, me.HP))
  end)
  bot:on_event("chat", function(event)
    print(event.sender or "server", event.text)
  end)

  bot:join()
  local home = bot:position()
  for _, corner in ipairs { { 3, 0 }, { 3, 3 }, { 0, 3 }, { 0, 0 } } do
    local arrived, problem = pcall(bot.walk_to, bot, { x = home.x + corner[1], y = home.y + corner[2] })
    print(arrived and ("at %d, %d"):format(bot:position().x, bot:position().y) or problem)
  end

  bot:send("Turn", { Direction = DOWN })
  bot:expect("UserLocation")
  for _, name in pairs(players) do
    bot:say("hello, " .. name)
  end

  bot:send("LogOut")
  local _, answer = bot:expect { "LogOutSuccess", "LogOutFailed" }
  bot:check("logged out", answer == "LogOutSuccess")
  bot:quit()
end
