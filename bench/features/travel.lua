-- Crosses 60 Dofus maps, and comes back.
return function(bot)
  bot:join()
  bot:on("CurrentMapMessage", function() bot:count("done") end)
  while true do
    bot:walk_to({ map = 61 }, { timeout = 3600 })
    bot:walk_to({ map = 1 }, { timeout = 3600 })
  end
end
