-- Stands between sockbot and a protocol's own scripts. docs/schema.md describes what those are given.
-- Each function of `glue` returns its value, or nil, a cause and a message.

---@type { must: function, need: function, describe: function, suggestion: function }
local tools = ...
local must, need = tools.must, tools.need
local glue = {}

---The script of each cipher and session module, for messages.
---@type table<table, string>
local script_of = setmetatable({}, { __mode = "k" })

---@param name string
---@param ok boolean
---@param value any
---@return any, string?, string?
local function outcome(name, ok, value)
  if ok then
    return value
  end
  return nil, tools.describe(value, nil, name)
end

---@param name string
---@param run fun(id: integer): boolean, any
---@return any, string?, string?
function glue.check_cipher(name, run)
  local ok, make = run(0)
  if ok and type(make) ~= "function" then
    return nil, "bad_script", name .. " must end with `return function(key, sender) ... end`"
  end
  return outcome(name, ok, make)
end

---@param name string
---@param make function
---@param ... any
---@return any, string?, string?
function glue.start_cipher(name, make, ...)
  local ok, cipher = pcall(make, ...)
  if not ok or not cipher then
    return outcome(name, ok, cipher or nil)
  elseif type(cipher) ~= "table" or type(cipher.encrypt) ~= "function" or type(cipher.decrypt) ~= "function" then
    return nil, "bad_script", name .. ": its function must return `{ encrypt = ..., decrypt = ... }`, or nil"
  end
  script_of[cipher] = name
  return cipher
end

---@param cipher table
---@param action "encrypt"|"decrypt"
---@param bytes string
---@return any, string?, string?
function glue.transform(cipher, action, bytes)
  local ok, result = pcall(cipher[action], bytes)
  if ok and type(result) ~= "string" then
    return nil, "script", ("%s: `%s` must return a string, not %s"):format(script_of[cipher], action, type(result))
  end
  return outcome(script_of[cipher], ok, result)
end

local PARTS = {
  login = "function",
  say = "function",
  walk = "function",
  stop = "function",
  leave = "function",
  on = "table",
  on_login = "table",
  on_chat = "table",
}
local NONE = {}

---@param name string
---@param module any
---@return string? problem
local function session_problem(name, module)
  if type(module) ~= "table" then
    return name .. " must end with `return { login = ..., on = { ... } }`"
  end
  for key, part in pairs(module) do
    if not PARTS[key] then
      local known = {}
      for other in pairs(PARTS) do
        known[#known + 1] = other
      end
      return ("%s: a session has no part `%s`%s"):format(name, key, tools.suggestion(tostring(key), known))
    elseif type(part) ~= PARTS[key] then
      return ("%s: `%s` must be a %s"):format(name, key, PARTS[key])
    end
    for packet, handler in pairs(type(part) == "table" and part or NONE) do
      if type(packet) ~= "string" or type(handler) ~= "function" then
        return ("%s: `%s` must hold functions, by packet name"):format(name, key)
      end
    end
  end
end

---@param name string
---@param run fun(id: integer): boolean, any
---@return any, string?, string?
function glue.check_session(name, run)
  local ok, module = run(0)
  local problem = ok and session_problem(name, module)
  if problem then
    return nil, "bad_script", problem
  elseif ok then
    script_of[module] = name
  end
  return outcome(name, ok, module)
end

---@param module table
---@param chat boolean
---@return string[]
function glue.handled(module, chat)
  local names = {}
  for _, part in ipairs(chat and { "on_chat" } or { "on", "on_login" }) do
    for name in pairs(module[part] or NONE) do
      names[#names + 1] = name
    end
  end
  return names
end

---Acts on the link of the session whose turn it is.
---@type fun(action: string, ...): any, string?, string?
local act
---@type Session
local current

---A session keeps its script, its timers and whether it is in the world where the script will not overwrite them.
local MODULE, TIMERS, JOINED = 1, 2, 3

---@class Session
---@field id integer
---@field name string
---@field position { x: number, y: number, z: number?, map: integer?, cell: integer? }?
local Session = {}

---@param session any
---@param action string
---@param ... any
---@return any
local function ask(session, action, ...)
  if session ~= current then
    must(nil, "script", "call a session's methods with a colon, and only in its own turn")
  end
  return must(act(action, ...))
end

---@param name string
---@param fields table?
---@param given { loose: boolean? }?
function Session:send(name, fields, given)
  ask(self, "send", name, fields or NONE, given and given.loose)
end

function Session:joined()
  ask(self, "joined")
  self[JOINED] = true
end

---Ends the connection. It does not return.
---@param cause string
---@param message string?
function Session:fail(cause, message)
  error({ cause = need(cause, "string", "session:fail(cause, message)"), message = message })
end

---@param host string
---@param port integer
function Session:redial(host, port)
  ask(self, "redial", host, port)
  self[TIMERS], self[JOINED] = nil, nil
end

for _, action in ipairs({ "password", "now", "named", "chat", "died", "arrived", "blocked", "phase", "record" }) do
  Session[action] = function(session, ...)
    return ask(session, action, ...)
  end
end

---@class SessionTimer
---@field due number
---@field action fun(session: Session)
---@field period number?

---@param session Session
---@param timer SessionTimer
local function schedule(session, timer)
  local timers = session[TIMERS] or {}
  local index = #timers + 1
  while index > 1 and timers[index - 1].due > timer.due do
    index = index - 1
  end
  table.insert(timers, index, timer)
  session[TIMERS] = timers
  ask(session, "wake_at", timers[1].due)
end

---@param seconds number
---@param action fun(session: Session)
---@return SessionTimer
function Session:after(seconds, action)
  local usage = "session:after(seconds, action)"
  local delay = math.max(need(seconds, "number", usage), 0.001)
  local timer = { due = ask(self, "now") + delay, action = need(action, "function", usage) }
  schedule(self, timer)
  return timer
end

---@param seconds number
---@param action fun(session: Session)
---@return SessionTimer
function Session:every(seconds, action)
  local timer = self:after(seconds, action)
  timer.period = math.max(seconds, 0.001)
  return timer
end

---@param timer SessionTimer?
function Session:off(timer)
  for index, other in ipairs(self[TIMERS] or NONE) do
    if other == timer then
      table.remove(self[TIMERS], index)
    end
  end
end

local metatable = {}

function metatable.__index(session, key)
  if key == "game" or key == "account" then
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
local turns = {}

for _, part in ipairs({ "login", "stop", "leave" }) do
  turns[part] = function(session, module)
    return module[part] and module[part](session)
  end
end

function turns.say(session, module, text)
  must(module.say, not module.say and "bad_script" or nil, "this protocol's session has no `say`")(session, text)
end

function turns.walk(session, module, x, y, z, cell)
  local walk = must(module.walk, not module.walk and "bad_script" or nil, "this protocol's session has no `walk`")
  walk(session, { x = x, y = y, z = z, cell = cell })
end

---@param session Session
---@param handlers table<string, function>?
---@param packet table
---@param name string
---@param ... string its ancestors
local function dispatch(session, handlers, packet, name, ...)
  for index = 1, handlers and select("#", name, ...) or 0 do
    local handler = handlers and handlers[select(index, name, ...)]
    if handler then
      handler(session, packet, name)
    end
  end
end

function turns.packet(session, module, ...)
  if module.on_login and not session[JOINED] and act("managed") then
    dispatch(session, module.on_login, ...)
  end
  dispatch(session, module.on, ...)
  dispatch(session, module.on_chat, ...)
end

function turns.timer(session)
  -- A deadline is rounded to nanoseconds on its way to the clock.
  local now = ask(session, "now") + 1e-6
  while session[TIMERS] and session[TIMERS][1] do
    local timer = session[TIMERS][1]
    if timer.due > now then
      return ask(session, "wake_at", timer.due)
    end
    table.remove(session[TIMERS], 1)
    if timer.period then
      timer.due = timer.due + timer.period * (1 + (now - timer.due) // timer.period)
      schedule(session, timer)
    end
    timer.action(session)
  end
end

---@param session Session
---@param link function
---@param turn string
---@param ... any
---@return any, string?, string?
function glue.enter(session, link, turn, ...)
  current, act = session, link
  return outcome(script_of[session[MODULE]], pcall(turns[turn], session, session[MODULE], ...))
end

return glue
