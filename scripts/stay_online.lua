-- Keeps an account in the world. Run it with --reconnect, and --on-notify to hear of trouble.
--   --set fidget=120   seconds between the small steps that keep idle timers off; 0 stands still

---@param bot Bot
return function(bot)
  local fidget = bot.vars.fidget or 120
  bot:on_event("death", function()
    bot:notify("died")
    pcall(bot.respawn, bot)
  end)
  bot:join()
  bot.store.logins = (bot.store.logins or 0) + 1
  if fidget > 0 then
    bot:every(fidget, function()
      pcall(bot.wander, bot, { radius = 1.5 })
    end)
  end
end
