-- Walks a round for ever, and reports the players that it meets.
--   --set route="10,20 30,20 30,40"   ground coordinates (x,z in Minecraft); by default a square from where it enters
--   --set side=4                      the side of that square
--   --set pause=1                     seconds at each point

---@param bot Bot
---@param start Position
---@return number[][]
local function read_route(bot, start)
  local points = {}
  for pair in tostring(bot.vars.route or ""):gmatch("%S+") do
    local first, second = pair:match("^([^,]+),([^,]+)$")
    local point = { tonumber(first or ""), tonumber(second or "") }
    if not (point[1] and point[2]) then
      error("`" .. pair .. "` in the route is not X,Y", 0)
    end
    points[#points + 1] = point
  end
  local x = start.x
  local y = start.z or start.y
  local side = bot.vars.side or 4
  return #points > 0 and points or { { x + side, y }, { x + side, y + side }, { x, y + side }, { x, y } }
end

---@param bot Bot
return function(bot)
  bot:on_event("appear", function(entity)
    if entity.kind == "player" and bot.id == 1 then
      bot:notify("met " .. entity.name)
    end
  end)
  bot:join()
  local start = assert(bot:position())
  local route = read_route(bot, start)
  while true do
    for _, point in ipairs(route) do
      local goal = start.z and { x = point[1], z = point[2] } or { x = point[1], y = point[2] }
      local arrived, failure = pcall(bot.walk_to, bot, goal)
      bot:count(arrived and "points_reached" or "points_missed")
      if failure and failure.cause == "dead" then
        bot:respawn()
      end
      bot:sleep(bot.vars.pause or 1)
    end
  end
end
