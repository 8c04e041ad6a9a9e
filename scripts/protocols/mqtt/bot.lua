-- Publishes to a topic of its own, and checks that the broker passes each message back.
---@param bot Bot
return function(bot)
  local topic, sent, heard = "sockbot/" .. bot.name, 0, 0
  bot:on_event("published", function(message)
    heard = heard + 1
    bot:check("in order", message.topic == topic and message.payload == "message " .. heard)
  end)
  bot:join()
  bot:call("subscribe", topic)
  while true do
    sent = sent + 1
    bot:time("publish", function()
      bot:call("publish", topic, "message " .. sent)
    end)
    bot:sleep(0.5 + math.random())
  end
end
