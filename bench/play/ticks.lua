-- Times a tick of bots that hold forward and jump, with all else that the process does meanwhile, such as sending.
local TICKS = 300

---@param bot Bot
return function(bot)
  bot:join()
  bot:sleep(5)
  -- The time is shared out among all the bots, so all must be walking throughout.
  bot:meet("start")
  local home = assert(bot:position())
  bot:controls { forward = true, jump = true }
  local began = os.clock()
  bot:sleep(TICKS / 20)
  assert(bot:position().z > home.z + 20, "the bot has not walked")
  if bot.id == 1 then print(("part a tick: %.1f"):format((os.clock() - began) * 1e6 / TICKS / bot.vars.bots)) end
  bot:sleep(1)
  bot:quit()
end
