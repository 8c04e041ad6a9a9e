-- Gives `call`, `on_event` and `expect_event` the names that a protocol's session offers.
-- All of a session's events are one kind to the engine, `session`, and are told apart here.

---@type table<string, any>, table<string, any>, table<string, true>
local native, api, events = ...
local Bot, need = api.Bot, api.need
local on_event, expect_event = Bot.on_event, Bot.expect_event

local EXPECT = { timeout = "number", where = "function" }

Bot.call = function(bot, name, ...)
  local results = {}
  local id = api.id_of(bot)
  local count = api.await(native.call_session(id, need(name, "string", "bot:call(name, ...)"), results, ...))
  return table.unpack(results, 1, count)
end

Bot.on_event = function(bot, name, handler)
  if not events[name] then
    return on_event(bot, name, handler)
  end
  need(handler, "function", "bot:on_event(name, handler)")
  return on_event(bot, "session", function(event)
    if event.name == name then
      handler(event.data)
    end
  end)
end

Bot.expect_event = function(bot, name, given)
  if not events[name] then
    return expect_event(bot, name, given)
  end
  local chosen = api.options(given, EXPECT, "bot:expect_event(name, {where, timeout})")
  local ok, outcome = pcall(expect_event, bot, "session", {
    timeout = chosen.timeout,
    where = function(event)
      return event.name == name and (not chosen.where or chosen.where(event.data))
    end,
  })
  if ok then
    return outcome.data
  elseif type(outcome) == "table" and rawget(outcome, "cause") == "timeout" then
    outcome.message = outcome.message:gsub("`session`", { ["`session`"] = "`" .. name .. "`" })
  end
  error(outcome, 0)
end
