-- Hunting together: a leader invites its party, a follower stays with its leader, and they go to town at the same time.
-- They keep in touch by whisper, since each may run in a process of its own, or be a person.

local Hunter = require("hunt.hunter")

---@class Hunt.Company
---@field package hunter Hunt.Hunter
---@field package progress Hunt.Progress
---@field package leader_place Hunt.Place? where the leader was last known to be
---@field package asking_pause number from one question to the leader to the next
---@field package is_called_to_town boolean
local Company = {}
Company.__index = Company

local INVITE_EVERY = 20
local INVITE_PATIENCE = 8
local INVITE_WITHIN = 8
local STAY_WITHIN = 5
local WHERE = "Where are you?"
local TO_TOWN = "I am going to town."
local PLACE = "I am on map %d at %.0f, %.0f."
local PLACE_PATTERN = "^%s*I am on map (%d+) at (%d+), (%d+)"
-- The pause doubles while there is no answer, so that a person who leads is not pestered.
local SHORTEST_ASKING_PAUSE = 6
local LONGEST_ASKING_PAUSE = 300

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
  local self = setmetatable({
    hunter = hunter, progress = progress, asking_pause = SHORTEST_ASKING_PAUSE, is_called_to_town = false,
  }, Company)
  local bot = hunter.bot
  local settings = hunter.settings
  if #self:companions() > 0 then
    bot:on_event("chat", function(line)
      if line.kind == "whisper" and self:is_companion(line.sender) then
        self:hear(line.sender, line.text)
      end
    end)
  end
  if #settings.party > 0 then
    bot:every(INVITE_EVERY, function() self:invite_missing() end)
  end
  if settings.leader then
    bot:every(1, function() self:watch_leader() end)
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
---@return string[] names of its party and its leader, as the settings give them
function Company:companions()
  local names = { table.unpack(self.hunter.settings.party) }
  names[#names + 1] = self.hunter.settings.leader
  return names
end

---@package
---@param name string?
---@return boolean
function Company:is_companion(name)
  for _, companion in ipairs(self:companions()) do
    if is_same_name(companion, name) then
      return true
    end
  end
  return false
end

---Does not wait for the whisper to go out.
---@package
---@param name string
---@param text string
function Company:whisper(name, text)
  self.hunter.bot:after(0, function()
    -- One that is refused, or finds nobody, is no reason to stop hunting.
    pcall(self.hunter.bot.whisper, self.hunter.bot, name, text)
  end)
end

---@package
---@param sender string
---@param text string
function Company:hear(sender, text)
  local map, x, y = text:match(PLACE_PATTERN)
  if text:find(WHERE, 1, true) then
    local me = self.hunter.bot:self()
    self:whisper(sender, PLACE:format(me.map or 0, me.x, me.y))
  elseif text:find(TO_TOWN, 1, true) then
    self.is_called_to_town = true
  elseif map and is_same_name(sender, self.hunter.settings.leader) then
    self.leader_place = { map = math.tointeger(tonumber(map)), x = tonumber(x), y = tonumber(y) }
    self.asking_pause = SHORTEST_ASKING_PAUSE
  end
end

---Tells its companions, so that they do their own errands meanwhile.
function Company:call_to_town()
  for _, name in ipairs(self:companions()) do
    self:whisper(name, TO_TOWN)
  end
end

---@return boolean was_called since this was last asked
function Company:take_call_to_town()
  local was_called = self.is_called_to_town
  self.is_called_to_town = false
  return was_called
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
  local hunter = self.hunter
  local members = {}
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

---@package
function Company:ask_for_leader()
  local hunter = self.hunter
  if not hunter:shuns(WHERE) then
    hunter:shun(WHERE, self.asking_pause)
    self.asking_pause = math.min(self.asking_pause * 2, LONGEST_ASKING_PAUSE)
    self:whisper(hunter.settings.leader, WHERE)
  end
end

---Walks after the leader for a moment, if it has fallen behind.
---@return boolean is_busy
function Company:catch_up()
  local hunter = self.hunter
  local bot = self.hunter.bot
  local leader = self:leader()
  local place = self.leader_place
  if hunter.settings.leader and not leader then
    self:ask_for_leader()
  end
  if leader and leader.distance > STAY_WITHIN then
    hunter:begin("following %s", hunter.settings.leader)
    hunter:try(bot.follow, leader, { distance = 2, seconds = 2 })
    return true
  elseif leader or not place or Hunter.distance(bot:self(), place) <= STAY_WITHIN then
    self.leader_place = leader and place
    return false
  end
  hunter:begin("following %s", hunter.settings.leader)
  local is_there, setback = hunter:try_until(function()
    self:ask_for_leader()
    return self:leader() or hunter:attacker() or Hunter.distance(place, self.leader_place or place) > STAY_WITHIN
  end, bot.walk_to, place, { distance = 2 })
  if not is_there and not Hunter.was_interrupted(setback) then
    self.leader_place = nil
    bot:sleep(1)
  end
  return true
end

return Company
