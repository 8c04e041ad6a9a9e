-- Signs in, says hello, and waits to hear that said.
return function(bot)
  bot:join()
  bot:say("hello")
  bot:expect_event("chat", { where = function(line) return line.sender == bot.name end })
  bot:count("greetings")
end
