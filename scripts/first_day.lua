-- From an empty inventory to a furnace and a chest of stone, in any version of Minecraft. It needs trees in view.

---Puts a block on level ground near the bot, and gives its place.
---@param bot Bot
---@param item string
---@return { x: integer, y: integer, z: integer }
local function build(bot, item)
  for _, ground in ipairs(bot:find_blocks { name = { "grass_block", "podzol", "dirt" }, within = 12 }) do
    local at = { x = ground.x, y = ground.y + 1, z = ground.z }
    local above = bot:block_at { x = at.x, y = at.y + 1, z = at.z }
    if above and above.name == "air" and pcall(bot.place, bot, item, at) then
      return at
    end
  end
  error("there is no room for a " .. item)
end

---@param bot Bot
return function(bot)
  bot:join()
  bot:gather("*_log", 5)
  bot:craft("planks", 20)
  bot:craft("stick", 2)
  bot:craft("crafting_table")
  build(bot, "crafting_table")
  bot:craft("wooden_pickaxe")
  bot:craft("chest")
  local chest = build(bot, "chest")

  local home = assert(bot:position())
  bot:gather("stone", 12)
  -- A furnace on the stairs of its mine would wall the bot in.
  bot:walk_to(home)
  bot:craft("furnace")
  build(bot, "furnace")
  bot:deposit(chest, "cobblestone", 4)
  print("the haul is in the chest at", chest.x, chest.y, chest.z)
  bot:quit()
end
