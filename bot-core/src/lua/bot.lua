-- The `bot` object that scripts are given. docs/scripting.md describes it.
-- A native returns its value, or nil, a cause and a message. One that takes time returns the id of a wait.

---@type table<string, any>
local native = ...
local WAIT, yield, type = native.WAIT, coroutine.yield, type

---@class BotError
---@field cause string
---@field message string
---@field location string?
local Error = {}

---@return string
function Error:__tostring()
  return self.location and self.location .. ": " .. self.message or self.message
end

---@param left any
---@param right any
---@return string
function Error.__concat(left, right)
  return tostring(left) .. tostring(right)
end

---@param cause string
---@param message string
local function raise(cause, message)
  error(setmetatable({ cause = cause, message = message, location = native.location() }, Error))
end

---@param value any
---@param cause string?
---@param message string?
---@return any
local function must(value, cause, message)
  if cause then
    raise(cause, message or cause)
  end
  return value
end

---Parks the coroutine until a wait is over.
---@param id integer?
---@param cause string?
---@param message string?
---@return any
local function await(id, cause, message)
  return must(yield(WAIT, must(id, cause, message)))
end

---@generic T
---@param value T
---@param kind type
---@param usage string
---@return T
local function need(value, kind, usage)
  if type(value) ~= kind then
    raise("script", ("expected a %s, found %s, in %s"):format(kind, type(value), usage))
  end
  return value
end

---@param given any
---@param allowed table<string|integer, type>
---@param usage string
---@return table
local function options(given, allowed, usage)
  -- The calls below would double the stack of a bot that only joins and waits.
  if not given then
    return {}
  end
  for key, value in pairs(need(given, "table", usage)) do
    if not allowed[key] then
      raise("script", ("there is no option `%s` in %s"):format(key, usage))
    end
    need(value, allowed[key], usage)
  end
  return given
end

---@param names any
---@param usage string
---@return string[]
local function name_list(names, usage)
  local list = type(names) == "table" and names or { names }
  for index = 1, math.max(#list, 1) do
    need(list[index], "string", usage)
  end
  return list
end

local NO_FIELDS = {}
local SEND = { loose = "boolean" }
local LOGIN = { timeout = "number", target = "string", path = "string", headers = "table", number = "number" }
local EXPECT = { timeout = "number", where = "function" }

---Index 1 holds the id, where a script will not overwrite it.
---@class Bot
---@field id integer
---@field name string
---@field account table<string, string>
---@field vars table<string, any>
---@field store table kept per account, across runs
---@field protocol { name: string, game: string?, version: string?, number: integer? }
---@field address string the other end of the connection
---@field listeners table<string, { host: string, port: integer }> in a server script
---@field [any] any
local Bot = {}

---@param bot any
---@return integer
local function id_of(bot)
  if type(bot) ~= "table" or not bot[1] then
    raise("script", "call a bot's methods with a colon, as in `bot:join()`")
  end
  return bot[1]
end

---@param name string
---@param fields table?
---@param given { loose: boolean? }?
function Bot:send(name, fields, given)
  if type(name) ~= "string" then
    id_of(self)
    need(name, "string", "bot:send(name, fields)")
  end
  local loose = given and options(given, SEND, "bot:send(name, fields, {loose})").loose
  local sent, cause, message = native.send(self[1], name, fields or NO_FIELDS, loose)
  if not sent then
    raise(cause, message)
  end
end

---@param id integer
---@param body string
function Bot:send_raw(id, body)
  local usage = "bot:send_raw(id, bytes)"
  must(native.send_raw(id_of(self), need(id, "number", usage), need(body, "string", usage)))
end

---@param name string
---@return boolean
function Bot:has(name)
  id_of(self)
  return must(native.has(need(name, "string", "bot:has(name)")))
end

---@param names string|string[]
---@param handler fun(packet: table, name: string)
---@return integer handle
function Bot:on(names, handler)
  local usage = "bot:on(name, handler)"
  return must(native.on(id_of(self), name_list(names, usage), need(handler, "function", usage)))
end

---@param name string
---@param handler fun(event: table)
---@return integer handle
function Bot:on_event(name, handler)
  local usage = "bot:on_event(name, handler)"
  return must(native.on_event(id_of(self), need(name, "string", usage), need(handler, "function", usage)))
end

---@param seconds number
---@param action fun()
---@return integer handle
function Bot:after(seconds, action)
  local usage = "bot:after(seconds, action)"
  return must(native.add_timer(id_of(self), need(seconds, "number", usage), false, need(action, "function", usage)))
end

---@param seconds number
---@param action fun()
---@return integer handle
function Bot:every(seconds, action)
  local usage = "bot:every(seconds, action)"
  return must(native.add_timer(id_of(self), need(seconds, "number", usage), true, need(action, "function", usage)))
end

---@param handle integer?
function Bot:off(handle)
  must(native.off(id_of(self), need(handle or 0, "number", "bot:off(handle)")))
end

---@param begin function
---@param id integer
---@param what string|string[]
---@param given table
---@return table, string?
local function expect(begin, id, what, given)
  local since, timeout = native.now(), given.timeout or native.TIMEOUT
  while true do
    local value, cause, message, name = yield(WAIT, must(begin(id, what, since, timeout)))
    must(value, cause, message)
    if not given.where or given.where(value, name) then
      return value, name
    end
  end
end

---@param names string|string[]
---@param given { where: function?, timeout: number? }?
---@return table packet, string name
function Bot:expect(names, given)
  local usage = "bot:expect(name, {where, timeout})"
  local packet, name = expect(native.expect, id_of(self), name_list(names, usage), options(given, EXPECT, usage))
  return packet, name or ""
end

---@param name string
---@param given { where: function?, timeout: number? }?
---@return table event
function Bot:expect_event(name, given)
  local usage = "bot:expect_event(name, {where, timeout})"
  return (expect(native.expect_event, id_of(self), need(name, "string", usage), options(given, EXPECT, usage)))
end

---Takes the options of `connect` or `join`.
---@param id integer
---@param given any
---@param usage string
---@return number timeout
local function head_for(id, given, usage)
  if not given then
    return native.TIMEOUT
  end
  must(native.head_for(id, options(given, LOGIN, usage)))
  return given.timeout or native.TIMEOUT
end

---@param given { timeout: number?, target: string?, path: string?, headers: table?, number: integer? }?
function Bot:connect(given)
  await(native.connect(id_of(self), head_for(self[1], given, "bot:connect{timeout, target, path, headers, number}")))
end

---@param given { timeout: number?, target: string?, path: string?, headers: table?, number: integer? }?
function Bot:join(given)
  await(native.join(id_of(self), head_for(self[1], given, "bot:join{timeout, target, path, headers, number}")))
end

---@param kind string
---@param target string?
---@param given { timeout: number? }?
---@return table report
function Bot:query(kind, target, given)
  local id, usage = id_of(self), "bot:query(kind, target, {timeout})"
  local timeout = options(given, { timeout = "number" }, usage).timeout
  return await(native.query(id, need(kind, "string", usage), target and need(target, "string", usage) or nil, timeout))
end

---@param seconds number
function Bot:sleep(seconds)
  await(native.sleep(id_of(self), need(seconds, "number", "bot:sleep(seconds)")))
end

function Bot:think()
  self:sleep(must(native.think_time(id_of(self))))
end

function Bot:quit()
  local id = id_of(self)
  native.quit(id)
  -- Nothing wakes wait 0. A server script that closes another connection goes on.
  if id == native.current() and coroutine.isyieldable() then
    await(0)
  end
end

---@return number seconds
function Bot.now()
  return (native.now())
end

---@param id integer
---@param attempt integer
---@param ok boolean
---@param ... any the action's results, or its error
---@return any ...
local function end_timed(id, attempt, ok, ...)
  if ok then
    native.end_timed(id, attempt)
    return ...
  end
  local failure = ...
  native.end_timed(id, attempt, getmetatable(failure) == Error and failure.cause or "script")
  error(failure, 0)
end

---@param name string
---@param action fun(): ...
---@return any ...
function Bot:time(name, action)
  local id, usage = id_of(self), "bot:time(name, action)"
  need(action, "function", usage)
  local attempt = must(native.begin_timed(id, need(name, "string", usage)))
  return end_timed(id, attempt, pcall(action))
end

local REQUEST = { answer = "string", name = "string", timeout = "number" }

---Numbers a packet, sends it, and waits for the answer with that number.
---@param name string
---@param fields table?
---@param given { answer: string?, name: string?, timeout: number? }?
---@return table packet, string name
function Bot:request(name, fields, given)
  local id, usage = id_of(self), "bot:request(name, fields, {answer, name, timeout})"
  if type(name) ~= "string" or type(fields) ~= "table" then
    need(name, "string", usage)
    fields = need(fields or NO_FIELDS, "table", usage)
  end
  given = given and options(given, REQUEST, usage) or NO_FIELDS
  local attempt = must(native.begin_timed(id, given.name or name))
  local wait, cause, message = native.request(id, name, fields, given.answer, given.timeout or native.TIMEOUT)
  local packet, answer
  if wait then
    packet, cause, message, answer = yield(WAIT, wait)
  end
  native.end_timed(id, attempt, cause)
  return must(packet, cause, message), answer
end

---@param name string
---@param amount integer?
function Bot:count(name, amount)
  local id, usage = id_of(self), "bot:count(name, amount)"
  local whole = math.tointeger(need(amount or 1, "number", usage)) or raise("script", "counts are whole numbers")
  must(native.count(id, need(name, "string", usage), whole))
end

---Adds a time that the script has measured itself, or with `false` a failed attempt.
---@param name string
---@param seconds number|false
function Bot:record(name, seconds)
  local id, usage = id_of(self), "bot:record(name, seconds)"
  local time = seconds ~= false and need(seconds, "number", usage) or nil
  must(native.record(id, need(name, "string", usage), time))
end

---Adds a reading of a level, such as the length of a queue.
---@param name string
---@param value number
function Bot:gauge(name, value)
  local id, usage = id_of(self), "bot:gauge(name, value)"
  must(native.gauge(id, need(name, "string", usage), need(value, "number", usage)))
end

---The time on a clock that all bots share, for timing one bot's send to another's receipt.
---@return number seconds since 1970
function Bot:clock()
  return must(native.clock(id_of(self)))
end

---@param name string
---@param passed any
---@return boolean
function Bot:check(name, passed)
  return must(native.check(id_of(self), need(name, "string", "bot:check(name, ok)"), passed))
end

---@param text any
function Bot:notify(text)
  must(native.notify(id_of(self), tostring(text)))
end

---@param text string
function Bot:status(text)
  must(native.show_status(id_of(self), need(text, "string", "bot:status(text)")))
end

---@param name string? a bot of this process; nil is every other one
---@param data any
function Bot:tell(name, data)
  must(native.tell(id_of(self), name and need(name, "string", "bot:tell(name, data)"), data))
end

---@param name string
---@param ... any
---@return any ...
function Bot:call(name, ...)
  id_of(self)
  return must(native.call(need(name, "string", "bot:call(name, ...)"), ...))
end

---@param value any
---@return any
local function deep_copy(value)
  if type(value) ~= "table" then
    return value
  end
  local copy = {}
  for key, item in pairs(value) do
    copy[key] = deep_copy(item)
  end
  return copy
end

---Makes bots. Fields other than `id` and `name` cost nothing until they are read. `send`, called most, skips `__index`.
---@param fields table<string, any>
---@param store_of fun(id: integer): { data: table }
---@return fun(id: integer, name: string): Bot
local function bot_maker(fields, store_of)
  local metatable = {}
  function metatable.__newindex(bot, key, value)
    if key == "store" then
      store_of(bot[1]).data = need(value, "table", "bot.store = {}")
    else
      rawset(bot, key, value)
    end
  end
  function metatable.__index(bot, key)
    local value = Bot[key]
    if value then
      return value
    elseif key == "account" then
      value = must(native.account(bot[1]))
      value.username = value.username or bot.name
    elseif key == "address" then
      return must(native.address(bot[1]))
    elseif key == "store" then
      return store_of(bot[1]).data
    else
      value = deep_copy(fields[key])
    end
    rawset(bot, key, value)
    return value
  end
  return function(id, name)
    return setmetatable({ id, id = id, name = name, send = Bot.send }, metatable)
  end
end

---Lua gives these no place, and once `pcall` has caught them the line is gone.
local UNPLACED = { ["not enough memory"] = native.OUT_OF_MEMORY, ["C stack overflow"] = "stack overflow" }

---@param error_value any
---@param file string? the script that was running
---@return string
local function text_of(error_value, file)
  return file and UNPLACED[error_value] and file .. ": " .. UNPLACED[error_value] or tostring(error_value)
end

---@param error_value any
---@param methods table? those of the script's object, if it is not a bot
---@param file string?
---@return string cause, string message
local function describe(error_value, methods, file)
  local message = text_of(error_value, file)
  if type(error_value) == "table" and type(error_value.cause) == "string" then
    local cause = error_value.cause
    return cause, getmetatable(error_value) and message or tostring(error_value.message or cause)
  end
  local method = message:match("attempt to call a nil value %(method '(.+)'%)")
  if method then
    local known = {}
    for name in pairs(methods or Bot) do
      known[#known + 1] = name
    end
    message = message .. native.suggestion(method, known)
  end
  return "script", message
end

return {
  Bot = Bot,
  must = must,
  await = await,
  yield = yield,
  need = need,
  name_list = name_list,
  options = options,
  id_of = id_of,
  text_of = text_of,
  describe = describe,
  bot_maker = bot_maker,
}
