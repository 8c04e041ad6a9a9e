-- Goes through each obstacle of the referee's yard, and with `--set roam=true` on over the land around it for ever.

local GOALS = {
  { x = 22.5, y = 16, z = 6.5 },
  { x = 22.5, y = 19, z = -8.5 },
  { x = 7.5, y = 22, z = -24.5 },
  { x = -8.5, y = 16, z = -24.5 },
  { x = -24.5, y = 16, z = -8.5 },
  { x = -24.5, y = 16, z = 7.5 },
  { x = -8.5, y = 16, z = 23.5 },
  { x = 13.5, y = 19, z = 23.5 },
}

---@param bot Bot
return function(bot)
  bot:join()
  repeat
    -- Each bot begins with another obstacle.
    for turn = 1, bot.vars.goals or #GOALS do
      local goal = GOALS[(bot.id + turn) % #GOALS + 1]
      bot:walk_to(goal)
      local at = assert(bot:position())
      bot:check("on the spot", at.x == goal.x and at.y == goal.y and at.z == goal.z)
    end
    for _ = 1, bot.vars.roam and 6 or 0 do
      local goal = { x = math.random(-120, 120) + 0.5, z = math.random(-120, 120) + 0.5 }
      bot:count(pcall(bot.walk_to, bot, goal, { distance = 3 }) and "roamed" or "not_reached")
    end
    -- A bot may have dropped into a hollow that it cannot leave.
    if bot.vars.roam and not pcall(bot.walk_to, bot, { x = 0.5, y = 16, z = 0.5 }) then
      bot:count("fetched_home")
      bot:command("tp 0.5 16 0.5")
      bot:sleep(3)
    end
  until not bot.vars.roam
end
