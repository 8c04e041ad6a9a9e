-- Stays until all the chunks have come, for a recording of the land.
---@param bot Bot
return function(bot)
  bot:join()
  bot:sleep(5)
  bot:quit()
end
