-- A Dofus character that goes round a route of maps, fights or gathers on each, rests, and goes to the bank when it is
-- full. A scenario sets it up: docs/dofus-route.md has every setting, and scenarios/dofus-route.toml is an example.
-- With none it fights every group on the map where it entered.
--   --set fights=N     it stops after this many wins; by default never
--   --set team=2       so many bots fight together
--   --set patience=300 it fails after this many seconds without a win or a harvest

local Bag = require("route.bag")
local Fights = require("route.fights")
local Harvest = require("route.harvest")
local Hunter = require("hunt.hunter")
local Progress = require("route.progress")
local Rest = require("route.rest")
local Round = require("route.round")
local Settings = require("route.settings")
local Team = require("route.team")

---@param bot Bot
return function(bot)
  if not bot:has("MapComplementaryInformationsDataMessage") then
    error({ cause = "unsupported", message = "route.lua is for Dofus; hunt.lua is for the other games" })
  end
  local settings = Settings.read(bot.vars)
  bot:track()
  bot:join()

  local hunter = Hunter.new(bot, settings)
  local progress = Progress.new(hunter, settings)
  local team = Team.new(hunter, settings)
  local fights = Fights.new(hunter, settings, progress, team)
  local rest = Rest.new(hunter, settings, progress)
  local bag = Bag.new(hunter, settings, progress)
  local round = Round.new(hunter, settings, progress, fights, Harvest.new(hunter, settings, progress))

  -- Each turn does the most urgent thing, and then looks again.
  while not (progress:is_done() or team:has_lost_its_leader()) do
    progress:require_some()
    local is_busy = fights:play_unplanned() or rest:recover() or bag:drop_unwanted() or bag:go_to_bank()
    if not is_busy and team:is_follower() then
      fights:follow_leader()
    elseif not is_busy then
      round:go_on()
    end
    -- An errand can fail at once, and must not be tried again at once.
    bot:sleep(0.2)
  end
  team:disband()
  bot:quit()
end
