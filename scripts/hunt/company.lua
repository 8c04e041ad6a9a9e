-- Hunting together: a leader invites its party, and a follower stays with its leader.

local Hunter = require("hunt.hunter")

---@class Hunt.Company
---@field package hunter Hunt.Hunter
---@field package progress Hunt.Progress
---@field package leader_place Hunt.Place? where the leader was last known to be
local Company = {}
Company.__index = Company

local INVITE_EVERY, INVITE_PATIENCE, INVITE_WITHIN = 20, 8, 8
local STAY_WITHIN = 5

---@param one string?
---@param other string?
---@return boolean
local function is_same_name(one, other)
  return one ~= nil and other ~= nil and one:lower() == other:lower()
end

---@param hunter Hunt.Hunter
---@param progress Hunt.Progress
---@return Hunt.Company
function Company.new(hunter, progress)
  local self = setmetatable({ hunter = hunter, progress = progress }, Company)
  local bot, settings = hunter.bot, hunter.settings
  if #settings.party > 0 then
    bot:every(2, function()
      local me = bot:self()
      -- Followers in this process can then find it from afar.
      bot:tell(nil, { leader = me.name, place = { map = me.map, x = me.x, y = me.y } })
    end)
    bot:every(INVITE_EVERY, function() self:invite_missing() end)
  end
  if settings.leader then
    bot:every(1, function() self:watch_leader() end)
    bot:on_event("message", function(message)
      if type(message.data) == "table" and is_same_name(message.data.leader, settings.leader) then
        self.leader_place = message.data.place
      end
    end)
    bot:on_event("offer", function(offer)
      if offer.kind == "party" and is_same_name(offer.from, settings.leader) then
        bot:after(0, function()
          if hunter:try(bot.accept) then
            hunter:log("joined the party of %s", offer.from)
          end
        end)
      end
    end)
  end
  return self
end

---@package
---@param name string?
---@return Entity?
function Company:player(name)
  return name and self.hunter.bot:nearest {
    kind = "player", name = name, where = function(player) return is_same_name(player.name, name) end,
  }
end

---@return Entity? leader while it is in view and alive
function Company:leader()
  return self:player(self.hunter.settings.leader)
end

---@package
function Company:invite_missing()
  local hunter, members = self.hunter, {}
  for _, member in ipairs(hunter.bot:party()) do
    members[member.name:lower()] = true
  end
  for _, name in ipairs(hunter.settings.party) do
    local player = not members[name:lower()] and self:player(name)
    if player and player.distance <= INVITE_WITHIN then
      if hunter:try(hunter.bot.invite, player.name, { timeout = INVITE_PATIENCE }) then
        hunter:log("%s joined the party", player.name)
      end
    end
  end
end

---A follower's work is to be with its leader.
---@package
function Company:watch_leader()
  local leader = self:leader()
  if leader then
    self.leader_place = { map = self.hunter.bot:self().map, x = leader.x, y = leader.y }
    if leader.distance <= STAY_WITHIN then
      self.progress:succeeded()
    end
  end
end

---Walks after the leader for a moment, if it has fallen behind.
---@return boolean is_busy
function Company:catch_up()
  local hunter, bot, leader = self.hunter, self.hunter.bot, self:leader()
  if leader and leader.distance > STAY_WITHIN then
    hunter:begin("following %s", leader.name)
    hunter:try(bot.follow, leader, { distance = 2, seconds = 2 })
    return true
  elseif leader or not self.leader_place or Hunter.distance(bot:self(), self.leader_place) <= STAY_WITHIN then
    self.leader_place = leader and self.leader_place
    return false
  end
  hunter:begin("looking for %s", hunter.settings.leader)
  local is_there, setback = hunter:try_until(function()
    return self:leader() or hunter:attacker()
  end, bot.walk_to, self.leader_place, { distance = 2 })
  if not is_there and not Hunter.was_interrupted(setback) then
    self.leader_place = nil
    bot:sleep(1)
  end
  return true
end

return Company
