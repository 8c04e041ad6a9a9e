-- Each request says where the last answer put the player, so the server can tell that the answer was read.
return function(bot)
  bot:connect()
  local x = 0
  bot:every(1 / bot.vars.rate, function()
    x = bot:request("move", { player = bot.name, from = { x = x, y = 2.5 }, keys = { "up", "left" } }).at.x
  end)
end
