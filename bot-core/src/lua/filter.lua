-- The `conn` object that a proxy's script is given. docs/lab.md describes it.

---@type table<string, function>, table<string, function>, string
local tools, timers, file = ...
local must, need, name_list, describe = tools.must, tools.need, tools.name_list, tools.describe

---@alias Handler fun(packet: table, name: string): false|table|nil

---@class Conn
---@field id integer
---@field address string
local Conn = {}

---By connection, out of the script's reach.
---@type table<Conn, { native: table<string, function>, handlers: table<integer, Handler[]> }>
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

timers.add_methods(Conn, "conn", function(conn, action, ...)
  return must(state_of(conn).native[action](...))
end)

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
  local state = { native = native, handlers = {} }
  states[conn] = state
  return {
    start = function()
      return outcome(pcall(main, conn))
    end,
    packet = function(index, packet, name)
      return outcome(pcall(handle, state.handlers[index], packet, name))
    end,
    tick = function(timer, is_last)
      return outcome(pcall(timers.take(conn, timer, is_last)))
    end,
  }
end
