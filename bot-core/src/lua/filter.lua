-- The `conn` object that a proxy's script is given. docs/lab.md describes it.

---@type table<string, function>, string
local tools, file = ...
local must, need, name_list, describe = tools.must, tools.need, tools.name_list, tools.describe

---@alias Handler fun(packet: table, name: string): false|table|nil
---@alias Timer { due: number, period: number?, action: fun() }

---@class Conn
---@field id integer
---@field address string
local Conn = {}

---By connection, out of the script's reach.
---@type table<Conn, { native: table<string, function>, handlers: table<integer, Handler[]>, timers: Timer[] }>
local states = setmetatable({}, { __mode = "k" })

---@param conn any
---@return table
local function state_of(conn)
  return states[conn] or must(nil, "script", "call a connection's methods with a colon, as in `conn:close()`")
end

for side, is_server in pairs({ client = false, server = true }) do
  local on_usage, to_usage = "conn:on_" .. side .. "(name, handler)", "conn:to_" .. side .. "(name, fields)"

  ---@param conn Conn
  ---@param names string|string[]
  ---@param handler Handler
  Conn["on_" .. side] = function(conn, names, handler)
    local state = state_of(conn)
    need(handler, "function", on_usage)
    for _, name in ipairs(name_list(names, on_usage)) do
      for _, index in ipairs(must(state.native.want(is_server, name))) do
        state.handlers[index] = state.handlers[index] or {}
        table.insert(state.handlers[index], handler)
      end
    end
  end

  ---@param conn Conn
  ---@param name string|integer
  ---@param fields table|string|nil the body, with an id
  ---@param given { loose: boolean? }?
  Conn["to_" .. side] = function(conn, name, fields, given)
    local native = state_of(conn).native
    if math.type(name) == "integer" and name >= 0 and name < 1 << 32 then
      must(native.send_raw(not is_server, name, need(fields or "", "string", to_usage)))
    else
      must(native.send(not is_server, need(name, "string", to_usage), fields or {}, given and given.loose))
    end
  end
end

---@param state table
local function rearm(state)
  local due = math.huge
  for _, timer in ipairs(state.timers) do
    due = math.min(due, timer.due)
  end
  must(state.native.wake_at(due))
end

for method, repeats in pairs({ after = false, every = true }) do
  local usage = "conn:" .. method .. "(seconds, action)"

  ---@param conn Conn
  ---@param seconds number
  ---@param action fun()
  Conn[method] = function(conn, seconds, action)
    local state, wait = state_of(conn), math.max(0.001, need(seconds, "number", usage))
    need(action, "function", usage)
    table.insert(state.timers, { due = state.native.now() + wait, period = repeats and wait or nil, action = action })
    rearm(state)
  end
end

function Conn:close()
  state_of(self).native.close()
end

---@param handlers Handler[]
---@param packet table
---@param name string
---@return table|false
local function handle(handlers, packet, name)
  for index = 1, #handlers do
    local verdict = handlers[index](packet, name)
    if verdict == false then
      return false
    end
    packet = type(verdict) == "table" and verdict or packet
  end
  return packet
end

---Runs one timer that is due, so that an error in it does not cost the others their turn.
---@param state table
local function tick(state)
  local now, action = state.native.now(), nil
  for index, timer in ipairs(state.timers) do
    if timer.due <= now then
      action = table.remove(state.timers, index).action
      if timer.period then
        timer.due = math.max(timer.due + timer.period, now)
        table.insert(state.timers, timer)
      end
      break
    end
  end
  rearm(state)
  if action then
    action()
  end
end

---@param ok boolean
---@param value any
---@return any value, string? cause, string? message
local function outcome(ok, value)
  if ok then
    return value
  end
  return nil, describe(value, Conn, file)
end

---@param native table<string, function>
---@param instantiate fun(id: integer, name: string): function, table
---@param id integer
---@param address string
---@return table<string, function> hooks
return function(native, instantiate, id, address)
  local main, client = instantiate(id, address)
  local fields = { id = id, address = address, vars = client.vars, protocol = client.protocol }
  local conn = setmetatable(fields, { __index = Conn })
  local state = { native = native, handlers = {}, timers = {} }
  states[conn] = state
  return {
    start = function()
      return outcome(pcall(main, conn))
    end,
    packet = function(index, packet, name)
      return outcome(pcall(handle, state.handlers[index], packet, name))
    end,
    tick = function()
      return outcome(pcall(tick, states[conn]))
    end,
  }
end
