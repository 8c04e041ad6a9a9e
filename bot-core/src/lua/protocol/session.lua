-- The `session` object of a protocol's session or patch, and the turns in which sockbot calls its functions.
-- acting.lua has the methods for the world and for verbs. docs/schema.md describes them all.

---@type table<string, any>, table<string, function>, table<string, function>
local tools, glue, timers = ...
local must, need = tools.must, tools.need

local NONE = {}
local SESSION_PARTS = {
  sign_in = "function",
  login = "function",
  say = "function",
  walk = "function",
  stop = "function",
  probe = "function",
  leave = "function",
  on = "table",
  on_login = "table",
  on_chat = "table",
  on_world = "table",
  verbs = "table",
  calls = "table",
  events = "table",
}
local NAMED_BY = { verbs = "verb", calls = "call" }
local PATCH_PARTS = {
  login = "function",
  probe = "function",
  before = "table",
  on = "table",
  on_chat = "table",
  on_world = "table",
}

---The script of each module, for messages.
---@type table<table, string>
local script_of = {}

---@param module table
---@param what string
---@param parts table<string, type>
---@return string? problem
local function problem_of(module, what, parts)
  for key, part in pairs(module) do
    if not parts[key] then
      local known = {}
      for other in pairs(parts) do
        known[#known + 1] = other
      end
      return ("a %s has no part `%s`%s"):format(what, key, tools.suggestion(tostring(key), known))
    elseif type(part) ~= parts[key] then
      return ("`%s` must be a %s"):format(key, parts[key])
    end
    for name, handler in pairs(type(part) == "table" and part or NONE) do
      if key == "events" then
        if math.type(name) ~= "integer" or type(handler) ~= "string" then
          return "`events` must be a list of names"
        end
      elseif type(name) ~= "string" or type(handler) ~= "function" then
        return ("`%s` must hold functions, by %s name"):format(key, NAMED_BY[key] or "packet")
      end
    end
  end
end

for what, parts in pairs({ session = SESSION_PARTS, patch = PATCH_PARTS }) do
  ---@param name string
  ---@param run fun(id: integer): boolean, any
  ---@return any, string?, string?
  glue["check_" .. what] = function(name, run)
    local ok, module = run(0)
    if not ok then
      return nil, tools.describe(module, nil, name)
    elseif type(module) ~= "table" then
      return nil, "bad_script", name .. " must end with `return { login = ..., on = { ... } }`"
    end
    local problem = problem_of(module, what, parts)
    if problem then
      return nil, "bad_script", name .. ": " .. problem
    end
    script_of[module] = name
    return module
  end
end

---@param module table
---@param part string
---@return string[]
function glue.names_in(module, part)
  local names = {}
  for key, value in pairs(module[part] or NONE) do
    names[#names + 1] = part == "events" and value or key
  end
  table.sort(names)
  return names
end

---Acts on the link of the session whose turn it is.
---@type fun(action: string, ...): any, string?, string?
local act
---@type Session
local current
---@type string
local current_turn

---A session keeps its script, and whether it is in the world, where the script will not overwrite them.
local MODULE, JOINED = 1, 2

---@class Session
---@field id integer
---@field name string
---@field position { x: number, y: number, z: number?, map: integer?, cell: integer? }?
local Session = {}

---@param session any
---@return string turn
local function turn_of(session)
  if session ~= current then
    must(nil, "script", "call a session's methods with a colon, and only in its own turn")
  end
  return current_turn
end

---@param session any
---@param action string
---@param ... any
---@return any
local function ask(session, action, ...)
  turn_of(session)
  return must(act(action, ...))
end

---@param session Session
local function clear_timers(session)
  ask(session, "clear_timers")
  timers.forget(session)
end

timers.add_methods(Session, "session", ask)

---@param name string
---@param fields table?
---@param given { loose: boolean? }?
function Session:send(name, fields, given)
  if current_turn == "sign_in" then
    must(nil, "script", "`sign_in` runs before the connection opens; send packets from `login`")
  end
  ask(self, "send", name, fields or NONE, given and given.loose)
end

function Session:joined()
  ask(self, "joined")
  self[JOINED] = true
end

---@param name string
---@param data any
function Session:emit(name, data)
  turn_of(self)
  local declared = self[MODULE].events or NONE
  for _, known in ipairs(declared) do
    if known == name then
      ask(self, "emit", name, data)
      return
    end
  end
  local hint = tools.suggestion(need(name, "string", "session:emit(name, data)"), declared)
  must(nil, "script", ("the session's `events` do not list `%s`%s"):format(name, hint))
end

---Ends the connection, or the verb. It does not return.
---@param cause string
---@param message string?
---@param given { lasting: boolean? }?
function Session:fail(cause, message, given)
  local usage = "session:fail(cause, message, {lasting})"
  local lasting = tools.options(given, { lasting = "boolean" }, usage).lasting
  error({ cause = need(cause, "string", usage), message = message, lasting = lasting })
end

---@param host string
---@param port integer
function Session:redial(host, port)
  ask(self, "redial", host, port)
  clear_timers(self)
  self[JOINED] = nil
end

-- These are all Rust's.
for _, action in ipairs({
  "password",
  "is_managed",
  "now",
  "named",
  "chat",
  "died",
  "arrived",
  "blocked",
  "phase",
  "record",
  "begin_ping",
  "end_ping",
}) do
  Session[action] = function(session, ...)
    return ask(session, action, ...)
  end
end

local metatable = {}

function metatable.__index(session, key)
  if key == "game" or key == "account" or key == "connection" then
    session[key] = ask(session, key)
    return session[key]
  end
  return Session[key]
end

---@param module table
---@param id integer
---@param name string
---@return Session
function glue.new_session(module, id, name)
  return setmetatable({ module, id = id, name = name }, metatable)
end

---What sockbot asks of a session.
---@type table<string, fun(session: Session, module: table, ...): any>
local turns = { clear_timers = clear_timers }

for _, part in ipairs({ "login", "stop", "probe", "leave" }) do
  turns[part] = function(session, module)
    if module[part] then
      return module[part](session)
    end
  end
end

---@param module table
---@param part string
---@return function
local function required(module, part)
  return module[part] or must(nil, "bad_script", ("this protocol's session has no `%s`"):format(part))
end

function turns.say(session, module, text)
  required(module, "say")(session, text)
end

function turns.walk(session, module, x, y, z, cell, distance)
  required(module, "walk")(session, { x = x, y = y, z = z, cell = cell, distance = distance })
end

function turns.timer(session, _, handle, is_last)
  timers.take(session, handle, is_last)(session)
end

---@param session Session
---@param handlers table<string, function>?
---@param packet table
---@param name string
---@param ... string its ancestors
---@return boolean passes false if a handler has returned that
local function dispatch(session, handlers, packet, name, ...)
  local passes = true
  for index = 1, handlers and select("#", name, ...) or 0 do
    local handler = handlers and handlers[select(index, name, ...)]
    if handler and handler(session, packet, name) == false then
      passes = false
    end
  end
  return passes
end

function turns.before(session, module, _, ...)
  return dispatch(session, module.before, ...)
end

function turns.packet(session, module, is_tracked, ...)
  if module.on_login and not session[JOINED] and act("is_managed") then
    dispatch(session, module.on_login, ...)
  end
  dispatch(session, module.on, ...)
  dispatch(session, module.on_chat, ...)
  if is_tracked then
    dispatch(session, module.on_world, ...)
  end
end

---@param session Session
---@param link function
---@param turn string
---@param ... any
---@return any value, string? cause, string? message, boolean? lasting
function glue.enter(session, link, turn, ...)
  current = session
  current_turn = turn
  act = link
  local ok, value = pcall(turns[turn], session, session[MODULE], ...)
  if ok then
    return value
  end
  local cause, message = tools.describe(value, Session, script_of[session[MODULE]])
  if type(value) == "table" then
    return nil, cause, message, rawget(value, "lasting")
  end
  return nil, cause, message
end

return { Session = Session, ask = ask, turn_of = turn_of, turns = turns }
