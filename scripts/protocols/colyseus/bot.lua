-- Joins a room and moves about in it. The room is to answer each `move` with a `moved`.
return function(bot)
  bot:join()
  for step = 1, bot.vars.moves or 5 do
    local moved = bot:time("move", function()
      bot:send("move", { data = { x = step, y = bot.id } })
      return bot:expect("moved").data
    end)
    bot:check("arrived", moved.x == step and moved.y == bot.id)
    bot:think()
  end
end
