-- Follows a player, and waits for them when they are out of sight.
--   --set leader=NAME   whom to follow; by default the nearest player
--   --set distance=2    how close it keeps

---@param bot Bot
return function(bot)
  local leader = bot.vars.leader and tostring(bot.vars.leader):lower()
  bot:join()
  while true do
    local player = bot:nearest({
      kind = "player",
      where = function(entity)
        return not leader or entity.name:lower() == leader
      end,
    })
    if player then
      bot:count("follows")
      local _, failure = pcall(bot.follow, bot, player, { distance = bot.vars.distance or 2 })
      if failure and failure.cause == "dead" then
        bot:respawn()
      end
    end
    bot:sleep(1)
  end
end
