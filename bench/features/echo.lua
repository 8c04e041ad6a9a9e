-- Sends `--set size` bytes ten times a second, and waits for them to come back.
return function(bot)
  bot:connect()
  local data = ("ab"):rep(bot.vars.size // 2)
  bot:sleep(math.random() / 10)
  bot:every(0.1, function()
    assert(bot:request("Echo", { data = data }).data == data)
    bot:count("done")
  end)
end
