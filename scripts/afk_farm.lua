-- Stands at a mob farm, strikes what comes within reach, and eats when it is hungry. For Minecraft.
--   --set monster=NAME   what to strike; by default any monster
--   --set weapon=NAME    what to hold; by default "sword"
--   --set food=NAME      what to eat; by default the best that it carries of the list below
--   --set eat_below=15   the food level, out of 20, below which it eats

-- Nothing here does harm, or is too precious to eat.
local FOODS = {
  "golden_carrot", "cooked_beef", "cooked_porkchop", "cooked_mutton", "cooked_salmon", "cooked_chicken", "cooked_cod",
  "cooked_rabbit", "bread", "baked_potato", "pumpkin_pie", "carrot", "apple", "melon_slice",
}
-- A monster whose feet are further than this cannot be in reach.
local NEAR = 5
local IDLE_PAUSE = 0.25
local MEAL_PAUSE = 5
-- What the world can do to an action. Any other failure ends the bot.
local SETBACKS = { blocked = true, cancelled = true, dead = true, denied = true, gone = true, no_item = true }

---@param bot Bot
return function(bot)
  local vars = bot.vars
  local next_meal = 0

  ---@param action function
  ---@param ... any
  ---@return boolean succeeded
  local function try(action, ...)
    local succeeded, problem = pcall(action, bot, ...)
    if not succeeded and not SETBACKS[problem.cause] then
      error(problem, 0)
    end
    return succeeded
  end

  ---@return Item?
  local function find_food()
    local by_name = {}
    for _, item in ipairs(bot:inventory()) do
      by_name[item.name] = item
    end
    for _, name in ipairs(vars.food and { vars.food } or FOODS) do
      if by_name[name] then
        return by_name[name]
      end
    end
  end

  local function eat_if_hungry()
    if (bot:self().raw.food or 20) >= (vars.eat_below or 15) or bot:now() < next_meal then
      return
    end
    local food = find_food()
    if food and try(bot.use_item, food) then
      bot:count("meals")
    else
      next_meal = bot:now() + MEAL_PAUSE
    end
  end

  ---The nearest may be behind a wall, so it tries them in turn.
  ---@return boolean has_struck
  local function strike()
    local monsters = bot:entities { kind = "monster", name = vars.monster, within = NEAR }
    if monsters[1] then
      try(bot.equip, vars.weapon or "sword")
    end
    for _, monster in ipairs(monsters) do
      if try(bot.attack, monster, { stay = true }) then
        bot:count("blows")
        return true
      end
    end
    return false
  end

  bot:join()
  while true do
    eat_if_hungry()
    if not strike() then
      bot:sleep(IDLE_PAUSE)
    end
  end
end
