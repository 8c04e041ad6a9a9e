-- Joins a room of ten and chats in it. The server acknowledges `join` and `chat`, and passes each line on to the room.
return function(bot)
  bot:on("chat", function() bot:count("lines_heard") end)
  bot:join()
  bot:request("join", { data = { room = "room" .. bot.id // 10 } }, { name = "enter_room" })
  bot:every(1, function()
    bot:request("chat", { data = { text = "hello from " .. bot.name } })
  end)
end
