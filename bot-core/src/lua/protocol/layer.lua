-- The `layer` and `input` objects of a protocol's layer, and the turns in which layer.rs calls its functions.
-- docs/layers.md describes them.

---@type table<string, any>, table<string, function>
local tools, glue = ...
local must, need, WAIT = tools.must, tools.need, tools.WAIT

local PARTS = { read = true, receive = true, write = true, close = true }
---A timer that keeps setting itself must let the clock move, which a virtual one does only between timers.
local SHORTEST_TIMER = 0.001

---One end of a connection.
---@class LayerEnd
---@field script string
---@field layer Layer
---@field parts table<string, function> what the script's function has returned
---@field timers table<integer, function>
---@field last_timer integer
---@field input Input
---@field reader thread? a call of `read` that waits for bytes

---The end whose turn it is, the turn's name, and what the script has asked for in it.
---@type LayerEnd, string, table
local current, current_turn, asked

---@class Layer
---@field side "client"|"server"
---@field is_live boolean
local Layer = {}
Layer.__index = Layer

---@param layer any
local function check_turn(layer)
  if layer ~= current.layer then
    must(nil, "script", "call a layer's methods with a colon, and only in its own turn")
  end
end

---@param key string
---@param bytes string
local function add(key, bytes)
  local list = asked[key] or {}
  list[#list + 1] = bytes
  asked[key] = list
end

---@param frame string
function Layer:deliver(frame)
  check_turn(self)
  if current_turn ~= "receive" then
    must(nil, "script", "only `read` and `receive` can deliver frames")
  end
  add("frames", need(frame, "string", "layer:deliver(frame)"))
end

---@param bytes string
function Layer:transmit(bytes)
  check_turn(self)
  add("transmissions", need(bytes, "string", "layer:transmit(bytes)"))
end

---@param seconds number
---@param action fun()
function Layer:after(seconds, action)
  check_turn(self)
  need(seconds, "number", "layer:after(seconds, action)")
  need(action, "function", "layer:after(seconds, action)")
  if self.is_live then
    current.last_timer = current.last_timer + 1
    current.timers[current.last_timer] = action
    asked.timers = asked.timers or {}
    asked.timers[current.last_timer] = math.max(seconds, SHORTEST_TIMER)
  end
end

function Layer:closed()
  check_turn(self)
  asked.is_closed = true
end

---A stream as `read` sees it. Its methods wait for bytes by yielding.
---@class Input
---@field buffer string
---@field at integer the first byte of the buffer that has not been taken
---@field unfinished integer how many bytes have come since the start of this call of `read`
---@field limit integer
local Input = {}
Input.__index = Input

---Waits for pieces until `is_enough` says so of one. They are joined once, so a long frame costs no more than its size.
---@param input Input
---@param is_enough fun(piece: string): boolean
local function gather(input, is_enough)
  local pieces = { input.buffer:sub(input.at) }
  input.buffer = ""
  while not is_enough(pieces[#pieces]) do
    pieces[#pieces + 1] = coroutine.yield(WAIT)
  end
  input.buffer = table.concat(pieces)
  input.at = 1
end

---@param count integer
---@return string
function Input:bytes(count)
  if math.type(count) ~= "integer" or count < 0 or count > self.limit then
    must(nil, "script", ("`input:bytes` takes a count from 0 to %d, not %s"):format(self.limit, tostring(count)))
  end
  if self.at + count - 1 > #self.buffer then
    local have = 0
    gather(self, function(piece)
      have = have + #piece
      return have >= count
    end)
  end
  self.at = self.at + count
  return self.buffer:sub(self.at - count, self.at - 1)
end

---@param ending string
---@return string
function Input:line(ending)
  local first, last = self.buffer:find(need(ending, "string", "input:line(ending)"), self.at, true)
  if not first then
    local newest = ""
    gather(self, function(piece)
      newest = newest:sub(-#ending) .. piece
      return newest:find(ending, 1, true) ~= nil
    end)
    first, last = self.buffer:find(ending, 1, true)
  end
  local line = self.buffer:sub(self.at, first - 1)
  self.at = last + 1
  return line
end

---@param format string
---@return any ...
function Input:unpack(format)
  local values = { format:unpack(self:bytes(need(format, "string", "input:unpack(format)"):packsize())) }
  return table.unpack(values, 1, #values - 1)
end

---The body of a reader. It ends with the last whole frame, so a connection has no coroutine between frames.
---@param own LayerEnd
---@param bytes string
local function read_frames(own, bytes)
  local input = own.input
  input.buffer = bytes
  input.at = 1
  while input.unfinished > 0 do
    own.parts.read(input)
    local left = #input.buffer - input.at + 1
    if left == input.unfinished then
      must(nil, "script", own.script .. ": `read` has taken no bytes")
    end
    input.unfinished = left
  end
  input.buffer = ""
end

---@type table<string, fun(own: LayerEnd, given: any)>
local turns = {}

function turns.start(own, make)
  local parts = make(own.layer)
  local is_sound = type(parts) == "table" and parts.write and (parts.read == nil) ~= (parts.receive == nil)
  for name, part in pairs(is_sound and parts or {}) do
    is_sound = is_sound and PARTS[name] and type(part) == "function"
  end
  if not is_sound then
    local wanted = "a table of functions: `read` or `receive`, `write`, and perhaps `close`"
    error(("%s: its function must return %s"):format(own.script, wanted), 0)
  end
  own.parts = parts
end

function turns.receive(own, bytes)
  if own.parts.receive then
    return own.parts.receive(bytes)
  end
  own.input.unfinished = own.input.unfinished + #bytes
  local reader = own.reader or tools.watched(coroutine.create(function(first)
    read_frames(own, first)
  end))
  own.reader = nil
  local ok, value = coroutine.resume(reader, bytes)
  if not ok then
    error(value, 0)
  elseif value == WAIT then
    own.reader = reader
  elseif coroutine.status(reader) ~= "dead" then
    error(own.script .. ": `coroutine.yield` was called outside the layer's own coroutines", 0)
  end
end

function turns.write(own, frame)
  own.parts.write(frame)
end

function turns.timer(own, id)
  local action = own.timers[id]
  own.timers[id] = nil
  action()
end

function turns.close(own)
  if own.parts.close then
    own.parts.close()
  end
end

function turns.forget_input(own)
  own.reader = nil
  own.input.unfinished = 0
end

---@param name string
---@param run fun(id: integer): boolean, any
---@return any, string?, string?
function glue.check_layer(name, run)
  local ok, make = run(0)
  if not ok then
    return nil, tools.describe(make, nil, name)
  elseif type(make) ~= "function" then
    return nil, "bad_script", name .. " must end with `return function(layer) ... end`"
  end
  return make
end

---@param script string
---@param side "client"|"server"
---@param is_live boolean
---@param limit integer
---@return LayerEnd
function glue.new_layer(script, side, is_live, limit)
  return {
    script = script,
    layer = setmetatable({ side = side, is_live = is_live }, Layer),
    parts = {},
    timers = {},
    last_timer = 0,
    input = setmetatable({ buffer = "", at = 1, unfinished = 0, limit = limit }, Input),
  }
end

---@param own LayerEnd
---@param turn string
---@param given any
---@return table asked
function glue.layer_turn(own, turn, given)
  current = own
  current_turn = turn
  asked = {}
  local ok, failure = pcall(turns[turn], own, given)
  if not ok then
    asked.problem = select(2, tools.describe(failure, Layer, own.script))
  end
  asked.unfinished = own.input.unfinished
  return asked
end
