-- Tells its partner a list of `--set size` numbers once a second.
return function(bot)
  local partner = "bot" .. (bot.id % 2 == 1 and bot.id + 1 or bot.id - 1)
  local numbers = {}
  for index = 1, bot.vars.size do numbers[index] = index end
  bot:on_event("message", function() bot:count("done") end)
  bot:sleep(math.random())
  while true do
    bot:tell(partner, numbers)
    bot:sleep(1)
  end
end
