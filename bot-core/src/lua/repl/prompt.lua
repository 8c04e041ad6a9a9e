-- The script of a bot at a prompt. It runs in the sandbox, and typed lines share its globals.

local HELP = [[
bot                   the bot, as in a script: bot:send("Name", { ... }), bot:expect("Name"), bot:position()
last.Name             the newest packet of that name
show("Name", ...)     always print these packets; without names, all but the frequent ones
hide("Name", ...)     do not print these; without names, none
Tab completes names. Ctrl-C ends a wait, and Ctrl-D leaves.]]
local LONGEST_PACKET_LINE, LONGEST_RESULT = 300, 20000
---A packet that comes more often than this, within that many seconds, is hidden.
local FREQUENT, WITHIN = 5, 10
---The keys of bytes that a layout does not explain. Beside a secret field, they may be more of the same.
local SURPLUS = { _tail = true, _unknown = true, _envelope_unknown = true }

---@class Console
---@field packets table<string, true>
---@field secrets table<string, true>
---@field mask fun(text: string): string
---@field shows_packets boolean
---@field take_line fun(): string?
---@field reply fun(is_unfinished: boolean, error: string?)
---@field describe fun(error: any): string, string
---@field suggestion fun(name: string, known: string[]): string
local console
---@type table<string, any>
local globals = _ENV

---@param map table
---@return any[]
local function sorted_keys(map)
  local keys = {}
  for key in pairs(map) do
    keys[#keys + 1] = key
  end
  table.sort(keys, function(a, b)
    return tostring(a) < tostring(b)
  end)
  return keys
end

---@param text string
---@return string
local function quote(text)
  return '"' .. text:gsub(utf8.len(text) and '[%c"\\]' or '[%c"\\\128-\255]', function(byte)
    return byte:find('["\\]') and "\\" .. byte or ("\\x%02x"):format(byte:byte())
  end) .. '"'
end

---A value without quotes. A small number that equals a password is most likely just a number.
---@param value any
---@return string
local function describe(value)
  local text = tostring(value)
  return type(value) == "number" and #text < 5 and text or console.mask(text)
end

---@param value any
---@param seen table<table, true>
---@return boolean
local function holds_secret_field(value, seen)
  if type(value) ~= "table" or seen[value] then
    return false
  end
  seen[value] = true
  for key, member in next, value do
    if console.secrets[key] or holds_secret_field(member, seen) then
      return true
    end
  end
  return false
end

---A value as Lua would have it written, cut at about `room` bytes.
---@param value any
---@param room integer
---@return string
local function render(value, room)
  local parts, open = {}, {}
  local function put(text)
    parts[#parts + 1] = #text > room and text:sub(1, room) .. "…" or text
    room = room - #text
  end
  ---@type boolean?
  local hides_surplus
  local function is_hidden(key)
    if SURPLUS[key] and hides_surplus == nil then
      hides_surplus = holds_secret_field(value, {})
    end
    return console.secrets[key] or (SURPLUS[key] and hides_surplus)
  end
  local function walk(item)
    if type(item) ~= "table" or open[item] or rawget(getmetatable(item) or {}, "__tostring") then
      return put(type(item) == "string" and quote(console.mask(item):sub(1, room + 1)) or describe(item))
    end
    open[item] = true
    local length, count = rawlen(item), 0
    local function entry(key, label)
      for _, text in ipairs({ count == 0 and "{ " or ", ", label }) do
        if room >= 0 then
          put(text)
        end
      end
      count = count + 1
      if room >= 0 and is_hidden(key) then
        put("(secret)")
      elseif room >= 0 then
        walk(item[key])
      end
    end
    for index = 1, math.min(length, room) do
      entry(index, "")
    end
    for _, key in ipairs(room >= 0 and sorted_keys(item) or {}) do
      if math.type(key) ~= "integer" or key < 1 or key > length then
        entry(key, describe(key) .. " = ")
      end
    end
    open[item] = nil
    if room >= 0 then
      put(count == 0 and "{}" or " }")
    end
  end
  walk(value)
  return table.concat(parts)
end

---@param bot Bot
local function watch_packets(bot)
  local names, by_default = sorted_keys(console.packets), console.shows_packets
  ---@type table<string, boolean>, table<string, { since: number, count: integer }>
  local chosen, recent = {}, {}

  ---@param is_shown boolean
  ---@return fun(...: string)
  local function chooser(is_shown)
    return function(...)
      if not ... then
        chosen, by_default = {}, is_shown
      end
      for _, name in ipairs({ ... }) do
        if not console.packets[name] then
          error(("there is no server packet `%s`%s"):format(name, console.suggestion(tostring(name), names)), 2)
        end
        chosen[name] = is_shown
      end
    end
  end
  local last = {}
  globals.show, globals.hide, globals.last = chooser(true), chooser(false), last

  if #names == 0 then
    return
  end
  bot:on(names, function(packet, name)
    last[name] = packet
    if chosen[name] == nil and by_default then
      local now = bot.now()
      local burst = recent[name] and now - recent[name].since < WITHIN and recent[name] or { since = now, count = 0 }
      recent[name], burst.count = burst, burst.count + 1
      if burst.count <= FREQUENT then
        return print(("< %s %s"):format(name, render(packet, LONGEST_PACKET_LINE)))
      end
      chosen[name] = false
      print(("< %s comes often and is now hidden; show %q brings it back"):format(name, name))
    elseif chosen[name] then
      print(("< %s %s"):format(name, render(packet, LONGEST_PACKET_LINE)))
    end
  end)
end

---A mistake in a typed handler must not end the bot.
---@param bot Bot
local function guard_handlers(bot)
  for _, method in ipairs({ "on", "on_event", "after", "every" }) do
    local add = bot[method]
    bot[method] = function(self, trigger, handler)
      local function guarded(...)
        local ok, problem = pcall(handler, ...)
        if not ok then
          print("error: " .. console.mask((select(2, console.describe(problem)))))
        end
      end
      return add(self, trigger, type(handler) == "function" and guarded or handler)
    end
  end
end

---@param source string
---@return boolean is_unfinished, string? error
local function evaluate(source)
  -- The variable rules out a tail call, which would take this line out of an error's place.
  local chunk, problem = load("local _ <close> = nil return " .. source, "@input")
  if not chunk then
    local is_open = problem and problem:find("<eof>$")
    chunk, problem = load(source, "@input")
    if not chunk then
      is_open = is_open or problem and problem:find("<eof>$")
      return is_open ~= nil, not is_open and problem or nil
    end
  end
  local results = table.pack(pcall(chunk))
  if not results[1] then
    return false, (select(2, console.describe(results[2])))
  end
  for index = 2, results.n do
    results[index] = render(results[index], LONGEST_RESULT)
  end
  if results.n > 1 then
    print(table.unpack(results, 2, results.n))
  end
  return false
end

---@param own Bot
local function converse(own)
  globals.bot, globals.help = own, setmetatable({}, {
    __tostring = function()
      return HELP
    end,
  })
  watch_packets(own)
  guard_handlers(own)
  console.reply(false)
  local sleep = own.sleep
  while true do
    -- A line, or Ctrl-C, ends this.
    pcall(sleep, own, math.huge)
    local line = console.take_line()
    if line then
      local is_unfinished, problem = evaluate(line)
      console.reply(is_unfinished, problem and console.mask(problem))
    end
  end
end

---@param given Console
---@return fun(own: Bot)
return function(given)
  console = given
  return converse
end
