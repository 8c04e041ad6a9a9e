-- Spreads a swarm over new land, which makes a Minecraft server generate, load and send chunks.
-- Each bot keeps to a bearing of its own, and veers off it where the land is in its way.
--   --set stride=48     how far it goes before it looks at its bearing again
--   --set radius=10000  it turns back this far from where it entered

---Bots that are this angle apart never line up, however many there are.
local GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))
---A walk may end this far from its goal, which may be in a tree or on a peak.
local LEEWAY = 6

---@param bot Bot
return function(bot)
  local stride = bot.vars.stride or 48
  local radius = bot.vars.radius or 10000
  bot:join()
  local home = assert(bot:position())
  assert(home.z, "explore.lua needs a game with x, y and z")
  local bearing = bot.id * GOLDEN_ANGLE
  local failures = 0

  while true do
    local from = assert(bot:position())
    if math.sqrt((from.x - home.x) ^ 2 + (from.z - home.z) ^ 2) > radius then
      bearing = math.atan(home.z - from.z, home.x - from.x) + math.random() - 0.5
    end
    -- Each failure in a row widens the choice, until any direction will do.
    local angle = bearing + (2 * math.random() - 1) * math.min(failures, math.pi)
    local goal = { x = from.x + stride * math.cos(angle), z = from.z + stride * math.sin(angle) }
    ---@type boolean, any
    local arrived, failure = pcall(bot.walk_to, bot, goal, { distance = math.min(LEEWAY, stride / 2) })

    local to = assert(bot:position())
    if arrived then
      failures = 0
      bot:count("strides")
      bot:count("blocks_explored", math.floor(math.sqrt((to.x - from.x) ^ 2 + (to.z - from.z) ^ 2)))
    elseif failure.cause == "blocked" then
      failures = failures + 1
      bot:count("strides_blocked")
      bot:sleep(1)
    elseif failure.cause == "dead" then
      bot:respawn()
    elseif failure.cause ~= "cancelled" then
      error(failure)
    end
  end
end
