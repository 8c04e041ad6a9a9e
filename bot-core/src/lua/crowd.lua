-- What bots do together: a fixed rate of actions, and waiting for each other. docs/load-testing.md describes them.

---@type table<string, any>, table<string, any>
local native, api = ...
local must, need, options = api.must, api.need, api.options

---@class Bot
local Bot = api.Bot

local RATE = { duration = "number", raise = "boolean" }
local MEETING = { bots = "number", timeout = "number", once = "boolean" }
local MISTAKES = { script = true, bad_script = true }

---@param id integer
---@param name string
---@param action fun()
---@param raises boolean
local function take_turns(id, name, action, raises)
  while true do
    local attempt = api.await(native.next_action(id, name))
    if not attempt then
      return
    end
    local ok, failure = pcall(action)
    local cause = not ok and api.describe(failure) or nil
    native.end_timed(id, attempt, cause)
    if cause and (raises or MISTAKES[cause]) then
      error(failure, 0)
    end
  end
end

---Takes part in a rate that all the bots share: whenever an action is due, one that is free does it, timed as `name`.
---@param name string
---@param per_second number over all bots and shards
---@param action fun()
---@param given { duration: number?, raise: boolean? }?
function Bot:at_rate(name, per_second, action, given)
  local id, usage = api.id_of(self), "bot:at_rate(name, per_second, action, {duration, raise})"
  need(name, "string", usage)
  need(per_second, "number", usage)
  need(action, "function", usage)
  local chosen = options(given, RATE, usage)
  must(native.enter_rate(id, name, per_second, chosen.duration))
  local ok, failure = pcall(take_turns, id, name, action, chosen.raise ~= false)
  native.leave_rate(id, name)
  if not ok then
    error(failure, 0)
  end
end

---Waits until the other bots of this process do too, so that all go on at one moment.
---@param name string
---@param given { bots: integer?, timeout: number?, once: boolean? }?
---@return integer bots how many have met
function Bot:meet(name, given)
  local id, usage = api.id_of(self), "bot:meet(name, {bots, timeout, once})"
  need(name, "string", usage)
  local chosen = options(given, MEETING, usage)
  if chosen.bots and not (math.tointeger(chosen.bots) and chosen.bots > 0) then
    must(nil, "script", "`bots` must be a whole number above 0, in " .. usage)
  end
  return api.await(native.meet(id, name, chosen.bots, chosen.timeout, chosen.once))
end
