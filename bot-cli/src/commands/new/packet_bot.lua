---@param bot Bot
return function(bot)
  bot:connect()
  -- Talk to the server with bot:send(name, fields), bot:expect(name) and bot:on(name, handler).
  print("connected to " .. bot.address)
end
