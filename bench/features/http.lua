-- Asks for `--set size` bytes of JSON five times a second.
return function(bot)
  bot:sleep(math.random() / 5)
  while true do
    assert(bot:http { url = "/" .. bot.vars.size, json = { name = bot.name } }.json[1].id == 0)
    bot:count("done")
    bot:sleep(0.2)
  end
end
