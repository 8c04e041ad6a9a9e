-- Dofus: lists who is on the map, walks a square by cell numbers, and answers private messages.

local PRIVATE_CHANNEL = 9
local CORNERS = { 256, 261, 373, 368 }

---@param bot Bot
return function(bot)
  bot:on("MapComplementaryInformationsDataMessage", function(map)
    for _, actor in ipairs(map.actors) do
      if actor._type == "GameRolePlayCharacterInformations" then
        print(("%s stands on cell %d"):format(actor.name, actor.disposition.cellId))
      end
    end
  end)

  -- A handler for a message also gets its children, such as ChatAdminServerMessage.
  bot:on("ChatServerMessage", function(line)
    if line.channel == PRIVATE_CHANNEL then
      bot:say(line.senderName .. " whispers too softly for me")
    end
  end)

  bot:join()
  for _, cell in ipairs(CORNERS) do
    bot:walk_to { cell = cell }
    local here = bot:position()
    print(("on cell %d of map %d, at %d, %d"):format(here.cell, here.map, here.x, here.y))
  end
  bot:say("That was the square.")
  bot:expect_event("chat")
  bot:quit()
end
