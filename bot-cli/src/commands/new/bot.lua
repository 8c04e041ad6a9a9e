---@param bot Bot
return function(bot)
  bot:on_event("chat", function(event)
    if bot.id == 1 then
      print(event.text)
    end
  end)
  bot:join()
  bot:say("hello from " .. bot.name)
  while true do
    bot:wander({ radius = bot.vars.radius or 5 })
    bot:think()
  end
end
