-- Bots that fight together. Each run of `team` bots is one team, and its first bot leads.

---@class Route.Team
---@field leader { name: string, map: integer, is_done: boolean? }? what a follower last heard of it
---@field package hunter Hunt.Hunter
---@field package size integer
---@field package leader_id integer
---@field package leader_account string?
---@field package ready table<integer, { map: integer, at: number, account: string }> each follower's latest report
---@field package waiting_since number?
local Team = {}
Team.__index = Team

-- A follower that is ready says so again and again, so an older report is from one that is busy.
local REPORT_LASTS = 3
-- After this long the leader fights with those that it has.
local LONGEST_WAIT = 90

---@param hunter Hunt.Hunter
---@param settings Route.Settings
---@return Route.Team
function Team.new(hunter, settings)
  local bot = hunter.bot
  local size = settings.team
  local leader_id = bot.id - (bot.id - 1) % size
  local self = setmetatable({ hunter = hunter, size = size, leader_id = leader_id, ready = {} }, Team)
  if size == 1 then
    return self
  end
  bot:on_event("message", function(message)
    local news = type(message.data) == "table" and message.data or {}
    if news.team == self.leader_id and news.leader then
      self.leader = news.leader
      self.leader_account = message.from
    elseif news.team == self.leader_id and news.follower then
      self.ready[news.follower] = { map = news.map, at = bot:now(), account = message.from }
    end
  end)
  if not self:is_follower() then
    bot:every(0.5, function() self:announce() end)
  end
  return self
end

---@package
---@param is_done boolean?
function Team:announce(is_done)
  local bot = self.hunter.bot
  local me = self.hunter.bot:self()
  local news = { team = self.leader_id, leader = { name = me.name, map = me.map, is_done = is_done } }
  local followers = {}
  for _, report in pairs(self.ready) do
    table.insert(followers, report.account)
  end
  -- All the bots of the run have to be told until the leader knows which are its followers.
  if #followers < self.size - 1 then
    bot:tell(nil, news)
    return
  end
  for _, account in ipairs(followers) do
    bot:tell(account, news)
  end
end

---@return boolean
function Team:is_follower()
  return self.hunter.bot.id ~= self.leader_id
end

---@return boolean
function Team:has_lost_its_leader()
  return self.leader ~= nil and self.leader.is_done == true
end

function Team:disband()
  if self.size > 1 and not self:is_follower() then
    self:announce(true)
  end
end

function Team:report_ready()
  local bot = self.hunter.bot
  bot:tell(self.leader_account, { team = self.leader_id, follower = bot.id, map = bot:position().map })
end

---@return integer count the leader, and the followers that are ready on its map
function Team:count_present()
  local bot = self.hunter.bot
  local count = 1
  for _, report in pairs(self.ready) do
    if report.map == bot:position().map and bot:now() - report.at < REPORT_LASTS then
      count = count + 1
    end
  end
  return count
end

---@return boolean
function Team:is_worth_waiting_for()
  local now = self.hunter.bot:now()
  if self:count_present() >= self.size then
    self.waiting_since = nil
    return false
  end
  self.waiting_since = self.waiting_since or now
  if now - self.waiting_since >= LONGEST_WAIT then
    return false
  end
  self.hunter:begin("waiting for its team")
  return true
end

return Team
