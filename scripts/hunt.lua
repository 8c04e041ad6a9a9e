-- Kills monsters near where it entered, loots them, drinks when low and buys more potions. For Mir 2 and Lineage.
-- Names match any part of the game's own, in any case.
--   --set monster=NAME    what to hunt; by default any monster
--   --set potion=NAME     what to drink; by default "potion"
--   --set shop=NAME       the NPC that sells it; by default the nearest
--   --set radius=12       how far from home it hunts
--   --set drink_below=0.5 the share of its health at which it drinks
--   --set keep=2          it goes shopping with fewer potions than this
--   --set buy=3           how many it buys at once
--   --set spend=N         how much of the gold that it entered with it may spend; by default a quarter
--   --set patience=300    it fails after this many seconds without a kill
--   --set kills=N         it stops after this many; by default never

local LOOT_RADIUS = 5
-- Some games drop loot a moment after the kill, and potions take a while to work.
local LOOT_DELAY, DRINK_PAUSE = 0.4, 2
local SHOP_PAUSE, SHUN_SECONDS = 20, 60
-- It fails rather than go on dying to what it cannot beat.
local MOST_DEATHS_WITHOUT_A_KILL = 3
-- What the world can do to an errand. Any other failure ends the bot.
local SETBACKS = {
  blocked = true, cancelled = true, dead = true, denied = true, gone = true, no_item = true, timeout = true,
}

---@param bot Bot
return function(bot)
  local vars = bot.vars
  local potion, radius = vars.potion or "potion", vars.radius or 12
  local home, shop_place
  local kills, drinks, next_shopping, next_drink = 0, 0, 0, 0
  ---The gold that it does not touch.
  local savings = 0
  local last_kill_at, deaths_since_kill = 0, 0
  ---@type string?
  local last_setback
  ---Until when to leave alone what could not be reached or taken, by id.
  ---@type table<integer, number>
  local shunned = {}

  ---@param errand function
  ---@param ... any
  ---@return boolean succeeded, BotError? setback
  local function try(errand, ...)
    local succeeded, problem = pcall(errand, bot, ...)
    if not succeeded and not SETBACKS[problem.cause] then
      error(problem, 0)
    elseif not succeeded then
      bot:count("setbacks_" .. problem.cause)
      last_setback = problem.message
    end
    return succeeded, problem
  end

  ---@param errand function
  ---@param entity Entity
  ---@return boolean
  local function try_on(errand, entity)
    local succeeded = try(errand, entity)
    shunned[entity.id] = not succeeded and bot:now() + SHUN_SECONDS or nil
    return succeeded
  end

  ---@param entity Entity
  ---@return boolean
  local function is_fair_game(entity)
    return not shunned[entity.id] and math.max(math.abs(entity.x - home.x), math.abs(entity.y - home.y)) <= radius
  end

  ---@return integer
  local function potions_left()
    local count = 0
    for _, item in ipairs(bot:inventory()) do
      count = count + (item.name:lower():find(potion:lower(), 1, true) and item.count or 0)
    end
    return count
  end

  local function drink_if_low()
    local me = bot:self()
    local is_low = me.health and me.max_health and me.health <= me.max_health * (vars.drink_below or 0.5)
    if is_low and not me.dead and bot:now() >= next_drink and potions_left() > 0 and try(bot.use_item, potion) then
      bot:count("potions")
      drinks = drinks + 1
      next_drink = bot:now() + DRINK_PAUSE
    end
  end

  ---Remembers where it was, since the hunt may lead out of its sight.
  ---@return Entity?
  local function find_shop()
    local shop = bot:nearest { kind = "npc", name = vars.shop }
    shop_place = shop and bot:position() or shop_place
    return shop
  end

  local function restock()
    local shop = find_shop() or (shop_place and try(bot.walk_to, shop_place) and find_shop())
    local had = potions_left() + drinks
    local allowance = math.max(math.floor((bot:self().gold or 0) - savings), 0)
    if not (shop and try(bot.buy, shop, potion, vars.buy or 3, { max_cost = allowance })) then
      next_shopping = bot:now() + SHOP_PAUSE
      return
    end
    bot:count("purchases")
    if potions_left() + drinks <= had then
      error(("what it bought is not named `%s` in its bag; set `potion` to a part of both names"):format(potion), 0)
    end
  end

  local function loot()
    bot:sleep(LOOT_DELAY)
    for _, item in ipairs(bot:entities { kind = "item", within = LOOT_RADIUS }) do
      if not shunned[item.id] and try_on(bot.pick_up, item) then
        bot:count("loot")
        next_shopping = 0
      end
    end
  end

  local function hunt()
    local prey = bot:nearest { kind = "monster", name = vars.monster, where = is_fair_game }
    if not prey then
      try(bot.walk_to, { x = home.x + math.random(-radius, radius), y = home.y + math.random(-radius, radius) })
      bot:sleep(1)
    elseif try_on(bot.kill, prey) then
      kills = kills + 1
      last_kill_at, deaths_since_kill, last_setback = bot:now(), 0, nil
      bot:count("kills")
      loot()
    end
  end

  local function require_progress()
    local idle = bot:now() - last_kill_at
    if deaths_since_kill >= MOST_DEATHS_WITHOUT_A_KILL then
      error(("it has died %d times without a kill; set `monster` to one that it can beat"):format(deaths_since_kill), 0)
    elseif idle > (vars.patience or 300) then
      local is_in_view = bot:nearest { kind = "monster", name = vars.monster }
      local why = is_in_view and last_setback or "no such monster is within its radius"
      error(("it has killed nothing for %.0f s: %s"):format(idle, why), 0)
    end
  end

  bot:on_event("death", function()
    bot:count("deaths")
    deaths_since_kill = deaths_since_kill + 1
  end)
  bot:track()
  bot:join()
  -- The surroundings are described just after the entry.
  bot:sleep(0.5)
  local gold = bot:self().gold or 0
  savings, last_kill_at = gold - (vars.spend or gold // 4), bot:now()
  bot:every(0.25, drink_if_low)

  while kills < (vars.kills or math.huge) do
    require_progress()
    local me = bot:self()
    home = home and home.map == me.map and home or me
    for id, time in pairs(shunned) do
      shunned[id] = time > bot:now() and time or nil
    end
    if not shop_place then
      find_shop()
    end
    if me.dead then
      try(bot.respawn)
      bot:sleep(1)
    elseif bot:now() >= next_shopping and potions_left() < (vars.keep or 2) then
      restock()
    else
      hunt()
    end
  end
  bot:quit()
end
