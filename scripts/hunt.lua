-- A character that can be left to hunt, in Mir 2 or Lineage. A scenario sets it up: docs/hunting.md has every setting,
-- and scenarios/ has examples. With none it wears its best gear and fights what it can beat near where it entered.
--   --set monster=NAME    what to hunt; any part of the name, in any case
--   --set potion=NAME     what to drink; by default "potion"
--   --set shop=NAME       the NPC that sells it; by default the nearest
--   --set radius=12       how far from home it hunts
--   --set drink_below=0.5 the share of its health at which it drinks
--   --set keep=2          it goes shopping with fewer potions than this
--   --set buy=3           how many it buys at once
--   --set spend=N         how much of the gold that it entered with it may spend; by default a quarter
--   --set patience=300    it fails after this many seconds without a kill
--   --set kills=N         it stops after this many; by default never

local Bag = require("hunt.bag")
local Care = require("hunt.care")
local Company = require("hunt.company")
local Fight = require("hunt.fight")
local Hunter = require("hunt.hunter")
local Prey = require("hunt.prey")
local Progress = require("hunt.progress")
local Settings = require("hunt.settings")
local Skills = require("hunt.skills")
local Town = require("hunt.town")

---@param bot Bot
return function(bot)
  local settings = Settings.read(bot.vars)
  bot:track()
  bot:join()

  local hunter = Hunter.new(bot, settings)
  local progress = Progress.new(hunter)
  local bag = Bag.new(hunter)
  local company = Company.new(hunter, progress)
  local skills = Skills.new(hunter, company)
  local prey = Prey.new(hunter, progress, company)
  local care = Care.new(hunter, progress, bag, prey, skills)
  local fight = Fight.new(hunter, progress, bag, prey, skills, care)
  local town = Town.new(hunter, progress, bag, care, company)

  -- Each turn does the most urgent thing, and then looks again.
  while progress.record.kills < settings.kills do
    progress:require_some(prey)
    local is_busy = care:come_back_to_life()
      or care:flee()
      or fight:fight_back()
      or skills:support()
      or bag:wear_best()
      or bag:drop_unwanted()
      or town:run_errand()
      or company:catch_up()
      or care:visit_healer()
      or care:rest()
      or prey:go_to_ground()
      or fight:hunt()
    if not is_busy then
      prey:search()
    end
    -- An errand can fail at once, and must not be tried again at once.
    bot:sleep(0.05)
  end
  bot:quit()
end
