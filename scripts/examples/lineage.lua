-- A Lineage bot that greets the players it sees, accepts party invitations, and paces around where it entered.

local PLAYER_FLAG = 4
local PARTY_INVITATIONS = { [953] = true, [954] = true }

---@param bot Bot
return function(bot)
  local own_id, greeted = nil, {}

  bot:on("S_OWNCHARSTATUS", function(status)
    own_id = status.object_id
  end)

  bot:on("S_CHARPACK", function(object)
    if object.flags & PLAYER_FLAG ~= 0 and object.object_id ~= own_id and not greeted[object.name] then
      greeted[object.name] = true
      bot:say("hello, " .. object.name)
      bot:count("greetings")
    end
  end)

  bot:on("S_YES_NO", function(question)
    local answer = PARTY_INVITATIONS[question.message_id] and 1 or 0
    bot:send("C_ATTR", { serial = question.serial, message_id = question.message_id, answer = answer })
  end)

  bot:on_event("chat", function(line)
    print(bot.name .. " hears: " .. line.text)
  end)

  bot:join()
  local start = bot:position()
  print(("%s is on map %d at %d, %d"):format(bot.name, start.map, start.x, start.y))
  for _, corner in ipairs({ { 2, 0 }, { 2, 2 }, { 0, 2 }, { 0, 0 } }) do
    bot:walk_to({ x = start.x + corner[1], y = start.y + corner[2] })
  end
  bot:quit()
end
