-- Keeps a value of its own in Redis, and checks that it comes back as it was written.

---Gives the reply's value, and times the round trip under the command's name.
---@param bot Bot
---@param name string
---@param ... string
---@return string|table
local function command(bot, name, ...)
  return bot:request("Command", { name = name, _rest = { ... } }, { name = name:lower() }).value
end

---@param bot Bot
return function(bot)
  bot:join()
  local key = "sockbot:" .. bot.name
  for round = 1, math.huge do
    local value = ("round %d\r\n$5\r\n\0\255"):format(round)
    command(bot, "SET", key, value, "EX", "60")
    bot:check("same value", command(bot, "GET", key) == value)
    bot:sleep(0.5 + math.random())
  end
end
