-- Times searches by the CPU time of the whole process. Each is done once beforehand, which unpacks its chunks.
---@param name string
---@param count integer
---@param work fun(index: integer)
local function time(name, count, work)
  for index = 1, count do work(index) end
  local began = os.clock()
  for index = 1, count do work(index) end
  print(("part %s: %.1f"):format(name, (os.clock() - began) * 1e6 / count))
end

---@param bot Bot
return function(bot)
  bot:join()
  bot:sleep(5)
  local home = assert(bot:position())

  -- The goals lie on a circle, each at the nearest crossing of the lines that have no trees.
  for _, radius in ipairs { 32, 96 } do
    time(("a way of %d blocks"):format(radius), 24, function(index)
      local function offset(share) return 8 * math.floor(radius * share / 8 + 0.5) end
      local angle = 2 * math.pi * (index * 13 % 24) / 24
      local goal = { x = home.x + offset(math.cos(angle)), z = home.z + offset(math.sin(angle)) }
      local from = assert(bot:position())
      ---@type boolean, any
      local _, failure = pcall(bot.walk_to, bot, goal, { timeout = 0.11 })
      local to = assert(bot:position())
      assert(failure.cause == "timeout" and (to.x ~= from.x or to.z ~= from.z), "the bot has not set out")
    end)
  end

  for _, count in ipairs { 1, 100, 4000 } do
    time(("%d diamond ores"):format(count), 20, function()
      assert(#bot:find_blocks { name = "diamond_ore", within = 128, count = count } == count)
    end)
  end
  time("a block that is nowhere", 20, function() assert(#bot:find_blocks { name = "chest", within = 256 } == 0) end)
  bot:quit()
end
