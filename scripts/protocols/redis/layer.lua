-- A frame is a request's id and one value in msgpack. A bulk string is a string, and an array a list.
-- Any other value is one line, which is kept as its mark and text: `+OK`, `-ERR no`, `:12`, or the nulls `$-1`, `*-1`.
local msgpack = require("sockbot.msgpack")

local function read_value(input)
  local line = input:line("\r\n")
  if line:find("^%$%d+$") then
    -- The string can hold CRLF itself, so only its size says where it ends. One more CRLF follows it.
    return input:bytes(tonumber(line:sub(2)) + 2):sub(1, -3)
  elseif line:find("^%*%d+$") then
    local items = msgpack.list({})
    for index = 1, tonumber(line:sub(2)) do
      items[index] = read_value(input)
    end
    return items
  end
  return { mark = assert(line:match("^[-+:$*]"), "this is not RESP2"), text = line:sub(2) }
end

local function to_resp(value)
  if type(value) == "string" then
    return "$" .. #value .. "\r\n" .. value .. "\r\n"
  elseif value.mark then
    return value.mark .. value.text .. "\r\n"
  end
  for index, item in ipairs(value) do
    value[index] = to_resp(item)
  end
  return "*" .. #value .. "\r\n" .. table.concat(value)
end

return function(layer)
  -- Redis has no ids, but it answers in order. So a reply gets the id of the oldest command that has had none.
  local unanswered = {}
  return {
    read = function(input)
      local id = table.remove(unanswered, 1) or 0
      local value = read_value(input)
      -- Clients spell a command in any case, and `AUTH` must be known in all of them for its password to be masked.
      if layer.side == "server" and value[1] then value[1] = value[1]:upper() end
      layer:deliver(string.pack(">I4", id) .. msgpack.encode(value))
    end,

    write = function(frame)
      if layer.side == "client" and layer.is_live then
        table.insert(unanswered, (string.unpack(">I4", frame)))
      end
      layer:transmit(to_resp(msgpack.decode(frame, 5)))
    end,
  }
end
