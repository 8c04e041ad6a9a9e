-- A session's methods for reporting the world, and those with which its verbs wait. docs/schema.md describes them.

---@type table<string, any>, table<string, any>, number
local tools, sessions, PATIENCE = ...
local must, need, options = tools.must, tools.need, tools.options
local ask, turns = sessions.ask, sessions.turns

---@class Session
local Session = sessions.Session

local ENTITY = {
  id = "number",
  kind = "string",
  name = "string",
  x = "number",
  y = "number",
  z = "number",
  map = "number",
  cell = "number",
  health = "number",
  dead = "boolean",
  raw = "table",
}
local STATUS = {
  id = "number",
  name = "string",
  health = "number",
  max_health = "number",
  mana = "number",
  max_mana = "number",
  level = "number",
  gold = "number",
  dead = "boolean",
  map_name = "string",
  raw = "table",
}
local ITEM = { id = "number", name = "string", count = "number", price = "number", raw = "table" }
local WINDOW = { title = "string", text = "string", choices = "table", items = "table" }
local DESTINATION = { target = "string", path = "string", headers = "table", number = "number" }
local EXPECT = { timeout = "number", where = "function" }

---@param fields any
---@param allowed table<string, type>
---@param usage string
---@return table
local function with_id(fields, allowed, usage)
  need(rawget(options(fields, allowed, usage), "id"), "number", usage)
  return fields
end

---@param items any
---@param usage string
---@return table[]
local function item_list(items, usage)
  for _, item in ipairs(need(items, "table", usage)) do
    with_id(item, ITEM, usage)
  end
  return items
end

---@param entity table
function Session:add_entity(entity)
  ask(self, "add_entity", with_id(entity, ENTITY, "session:add_entity{id, kind, name, x, y, ...}"))
end

---@param changes table
function Session:update_entity(changes)
  ask(self, "update_entity", with_id(changes, ENTITY, "session:update_entity{id, x, y, health, dead, ...}"))
end

---@param id integer
---@return Entity?
function Session:get_entity(id)
  return ask(self, "get_entity", need(id, "number", "session:get_entity(id)"))
end

---@param id integer
function Session:remove_entity(id)
  ask(self, "remove_entity", need(id, "number", "session:remove_entity(id)"))
end

function Session:clear_entities()
  ask(self, "clear_entities")
end

---@param id integer
---@param amount number?
---@param attacker integer?
function Session:report_damage(id, amount, attacker)
  ask(self, "report_damage", need(id, "number", "session:report_damage(id, amount, attacker)"), amount, attacker)
end

---@param changes table
function Session:set_status(changes)
  ask(self, "set_status", options(changes, STATUS, "session:set_status{id, health, max_health, dead, ...}"))
end

---@param items table[]
function Session:set_inventory(items)
  ask(self, "set_inventory", item_list(items, "session:set_inventory({ {id, name, count}, ... })"))
end

---@param window table?
function Session:set_window(window)
  local usage = "session:set_window{title, text, choices, items}"
  item_list(rawget(options(window, WINDOW, usage), "items") or {}, usage)
  ask(self, "set_window", window)
end

---Has the verb's future in verbs.rs, or sign_in.rs, carry out a request.
---@param session Session
---@param request { kind: string }
---@return any packet, any name
local function wait(session, request)
  local turn, is_http = sessions.turn_of(session), request.kind == "http"
  if turn ~= "resume_verb" and not (is_http and turn == "sign_in") then
    local who = (is_http and "`sign_in` and " or "") .. "the functions in `verbs` and `calls`"
    must(nil, "script", ("`session:%s` waits, which only %s can do"):format(request.kind, who))
  end
  local ok, first, second = coroutine.yield(tools.WAIT, request)
  if not ok then
    must(nil, first, second)
  end
  return first, second
end

---@param names string|string[]
---@param given { where: function?, timeout: number? }?
---@return table packet, string name
function Session:expect(names, given)
  local usage = "session:expect(name, {where, timeout})"
  local list = tools.name_list(names, usage)
  local chosen = options(given, EXPECT, usage)
  local deadline = ask(self, "now") + (chosen.timeout or PATIENCE)
  while true do
    local left = math.max(0, deadline - ask(self, "now"))
    local packet, name = wait(self, { kind = "expect", names = list, seconds = left })
    if not chosen.where or chosen.where(packet, name) then
      return packet, name
    end
  end
end

---@param seconds number
function Session:sleep(seconds)
  -- A time that has been worked out from the game's pace may have passed.
  wait(self, { kind = "sleep", seconds = math.max(0, need(seconds, "number", "session:sleep(seconds)")) })
end

---@param entity Entity
---@param distance number
function Session:approach(entity, distance)
  local usage = "session:approach(entity, distance)"
  local id = need(need(entity, "table", usage).id, "number", usage)
  wait(self, { kind = "approach", id = id, distance = need(distance, "number", usage) })
end

---@param given HttpRequest
---@return HttpAnswer
function Session:http(given)
  return (wait(self, { kind = "http", request = tools.http_request(given, "session", true) }))
end

---@param part "hands"|"dialogue"|"voice"
function Session:claim(part)
  wait(self, { kind = "claim", part = need(part, "string", "session:claim(part)") })
end

---@param session Session
---@param module table
---@param name string
---@param arguments any[] of which the last may be nil
---@return thread
function turns.begin_verb(session, module, name, arguments)
  return tools.watched(coroutine.create(function()
    return module.verbs[name](session, table.unpack(arguments))
  end))
end

---@param session Session
---@param module table
---@param name string
---@param ... any
---@return thread
function turns.begin_call(session, module, name, ...)
  local arguments = table.pack(...)
  return tools.watched(coroutine.create(function()
    return table.pack(module.calls[name](session, table.unpack(arguments, 1, arguments.n)))
  end))
end

---@param thread thread
---@param ... any what `wait` is to get
---@return { kind: string } request
function turns.resume_verb(_, _, thread, ...)
  local ok, value, request = coroutine.resume(thread, ...)
  if not ok then
    error(value, 0)
  elseif coroutine.status(thread) == "dead" then
    return { kind = "done", result = value }
  elseif value ~= tools.WAIT then
    must(nil, "script", "`coroutine.yield` was called outside the session's own coroutines")
  end
  return request
end

---The coroutine of each session that is signing in.
---@type table<Session, thread>
local signing_in = setmetatable({}, { __mode = "k" })

---@param session Session
---@param module table
---@param ... any what `wait` is to get
---@return { request: HttpRequest?, destination: table? } step
function turns.sign_in(session, module, ...)
  signing_in[session] = signing_in[session]
    or tools.watched(coroutine.create(function()
      return module.sign_in(session)
    end))
  ---@type table
  local step = turns.resume_verb(session, module, signing_in[session], ...)
  if step.kind ~= "done" then
    return step
  end
  signing_in[session] = nil
  local usage = "the {target, path, headers, number} that `sign_in` returns"
  return { destination = options(step.result, DESTINATION, usage) }
end
