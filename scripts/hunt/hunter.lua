-- What every part of the hunter uses: its log, its errands and their setbacks, and what it leaves alone for a while.

---@class Hunt.Hunter
---@field bot Bot
---@field settings Hunt.Settings
---@field doing string
---@field last_setback string?
---@field package shunned table<any, number> until when
---@field package should_stop (fun(): any)? ends the present errand
local Hunter = {}
Hunter.__index = Hunter

-- What the world can do to an errand. Any other failure ends the bot.
local SETBACKS = {
  blocked = true, cancelled = true, dead = true, denied = true, gone = true, no_item = true, timeout = true,
}
local LOOK_EVERY = 0.25
local NEAR_THE_NPC = 3
-- A swarm's log would be of no use to anyone.
local MOST_BOTS_THAT_LOG = 4

---@param bot Bot
---@param settings { log: boolean? }
---@return Hunt.Hunter
function Hunter.new(bot, settings)
  local self = setmetatable({ bot = bot, settings = settings, doing = "starting", shunned = {} }, Hunter)
  bot:every(LOOK_EVERY, function()
    if self.should_stop and self.should_stop() then
      self.should_stop = nil
      bot:stop()
    end
  end)
  bot:every(60, function()
    for key in pairs(self.shunned) do
      if not self:shuns(key) then
        self.shunned[key] = nil
      end
    end
  end)
  return self
end

---In steps. Places on different maps are infinitely far apart.
---@param from Hunt.Place|Position
---@param to Hunt.Place|Position
---@return number
function Hunter.distance(from, to)
  if from.map and to.map and from.map ~= to.map then
    return math.huge
  end
  return math.max(math.abs(from.x - to.x), math.abs(from.y - to.y))
end

---@param part number?
---@param whole number?
---@return number share 1 where the game does not tell
function Hunter.share(part, whole)
  return part and whole and whole > 0 and part / whole or 1
end

---@param format string
---@param ... any
function Hunter:log(format, ...)
  local logs = self.settings.log
  if logs or (logs == nil and self.bot.id <= MOST_BOTS_THAT_LOG) then
    local seconds = math.floor(self.bot:now())
    local time = ("%d:%02d:%02d"):format(seconds // 3600, seconds // 60 % 60, seconds % 60)
    print(("%s %s: %s"):format(time, self.bot:self().name or self.bot.name, format:format(...)))
  end
end

---Logs what it does now, unless it was doing that already.
---@param format string
---@param ... any
function Hunter:begin(format, ...)
  local doing = format:format(...)
  if doing ~= self.doing then
    self.doing = doing
    self:log("%s", doing)
  end
end

---Calls one of the bot's actions, and survives its setbacks.
---@param action function
---@param ... any
---@return boolean succeeded, any result_or_setback
function Hunter:try(action, ...)
  local succeeded, result = pcall(action, self.bot, ...)
  if not succeeded and not SETBACKS[result.cause] then
    error(result, 0)
  elseif not succeeded and not Hunter.was_interrupted(result) then
    self.bot:count("setbacks_" .. result.cause)
    self.last_setback = result.message
  end
  return succeeded, result
end

---Whether an errand was only cut short, so that nothing speaks against trying it again.
---@param setback BotError?
---@return boolean
function Hunter.was_interrupted(setback)
  return setback ~= nil and (setback.cause == "cancelled" or setback.cause == "dead")
end

---Like `try`, but the action is cancelled as soon as `should_stop` holds.
---@param should_stop fun(): any
---@param action function
---@param ... any
---@return boolean succeeded, any result_or_setback
function Hunter:try_until(should_stop, action, ...)
  self.should_stop = should_stop
  local succeeded, result = self:try(action, ...)
  self.should_stop = nil
  return succeeded, result
end

---The nearest monster that is attacking the bot, apart from those that it has given up on.
---@return Entity?
function Hunter:attacker()
  return self.bot:nearest {
    kind = "monster", attacking = true, where = function(monster) return not self:shuns(monster.id) end,
  }
end

---Walks, over maps if need be, until it is there or is attacked.
---@param place Hunt.Place|Position
---@param distance number
---@return boolean arrived, BotError? setback
function Hunter:travel(place, distance)
  local goal = { map = place.map, x = place.x, y = place.y }
  return self:try_until(function() return self:attacker() end, self.bot.walk_to, goal, { distance = distance })
end

---Walks up to the place where an NPC stands.
---@param place Hunt.Place|Position
---@return boolean arrived, BotError? setback
function Hunter:travel_to_npc(place)
  return self:travel(place, NEAR_THE_NPC)
end

---Opens an NPC's dialogue, and makes one choice in it.
---@param npc Entity
---@param choice string?
---@return boolean succeeded, any page_or_setback
function Hunter:talk(npc, choice)
  local succeeded, result = self:try(self.bot.talk, npc)
  if succeeded and choice then
    return self:try(self.bot.talk, npc, choice)
  end
  return succeeded, result
end

---@param key any an entity's id, or whatever else stands for something to leave alone
---@param seconds number
function Hunter:shun(key, seconds)
  self.shunned[key] = self.bot:now() + seconds
end

---@param key any
---@return boolean
function Hunter:shuns(key)
  return (self.shunned[key] or -math.huge) > self.bot:now()
end

return Hunter
