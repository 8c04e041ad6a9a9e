-- Gathers blocks into the nearest chest, a load at a time. For Minecraft.
--   --set block=NAME   what to gather, such as stone or wheat; by default "*_log", which is any wood
--   --set load=32      how many it carries to the chest at once
--   --set total=N      it stops after this many; by default when the chest is full or nothing is left

-- What ends the work, rather than showing a fault.
local NOTHING_LEFT = { no_item = true, blocked = true }

---@param bot Bot
---@return table<string, integer> counts, string[] names in the inventory's order
local function carried(bot)
  local counts, names = {}, {}
  for _, item in ipairs(bot:inventory()) do
    names[#names + 1] = not counts[item.name] and item.name or nil
    counts[item.name] = (counts[item.name] or 0) + item.count
  end
  return counts, names
end

---Stores all that the bot has more of than it had. Its tools stay with it.
---@param bot Bot
---@param chest Block
---@param had table<string, integer>
---@return boolean has_room
local function unload(bot, chest, had)
  local counts, names = carried(bot)
  for _, name in ipairs(names) do
    local surplus = counts[name] - (had[name] or 0)
    if surplus > 0 then
      local is_stored, problem = pcall(bot.deposit, bot, chest, name, surplus)
      if not is_stored and problem.cause ~= "denied" then
        error(problem, 0)
      elseif not is_stored then
        print(problem.message)
        return false
      end
      bot:count("stored", surplus)
    end
  end
  return true
end

---@param bot Bot
return function(bot)
  local vars = bot.vars
  local left = vars.total or math.maxinteger
  bot:join()
  local chests = bot:find_blocks { name = { "chest", "barrel" }, count = 1 }
  local chest = assert(chests[1], "there is no chest within 32 blocks")
  local had = carried(bot)
  while left > 0 do
    local is_loaded, result = pcall(bot.gather, bot, vars.block or "*_log", math.min(vars.load or 32, left))
    local has_room = unload(bot, chest, had)
    if not is_loaded and not NOTHING_LEFT[result.cause] then
      error(result, 0)
    elseif not is_loaded then
      print(result.message)
    end
    left = is_loaded and has_room and left - result or 0
  end
  bot:quit()
end
