-- Asks so many times, or else twice a second, off the whole seconds at which stages change.
return function(bot)
  local function ask()
    bot:send("Ask", { bot = bot.id, buyer = bot.vars.buyer or 0 })
    local answer = bot:expect("Answer")
    bot:gauge("queue", answer.queue)
    bot:count("answers")
    assert(answer.ok == 1)
  end
  bot:connect()
  if bot.vars.asks then
    for _ = 1, bot.vars.asks do
      pcall(bot.time, bot, "ask", ask)
    end
    bot:sleep(3600)
  end
  bot:sleep(0.4)
  while true do
    local began = bot:now()
    pcall(bot.time, bot, "ask", ask)
    bot:sleep(began + 0.5 - bot:now())
  end
end
