-- Chops the Minecraft practice server's wood, and fills the chest.
return function(bot)
  bot:join()
  local chest = assert(bot:find_blocks("chest")[1])
  for _ = 1, 3 do
    bot:gather("*_log", 2)
    bot:deposit(chest, "*_log")
    bot:count("done", 2)
  end
  bot:quit()
end
