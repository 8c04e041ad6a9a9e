-- Keeps a value of its own in Redis, and checks that it comes back as it was written.
---@param bot Bot
return function(bot)
  bot:join()
  local key, round = "sockbot:" .. bot.name, 0
  while true do
    round = round + 1
    local value = ("round %d\r\n$5\r\n\0\255"):format(round)
    bot:time("set", function()
      bot:call("command", "SET", key, value, "EX", "60")
    end)
    local values = bot:time("get", function()
      return bot:call("command", "MGET", key, key .. ":missing")
    end)
    bot:check("same value", values[1] == value and values[2] == false)
    bot:sleep(0.5 + math.random())
  end
end
