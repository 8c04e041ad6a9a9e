local function read(input, is_command)
  local parts, left = {}, 1 -- In a frame, a value is its mark (but not in a command) and a count or counted string.
  repeat
    local form = not is_command and "^[-+:$*].*" or #parts == 0 and "^%*[1-9]%d*$" or "^%$%d+$"
    local mark, text = assert(input:line("\r\n"):match(form), "this is not RESP2"):match("(.)(.*)")
    if text == "-1" and mark:find("[$*]") then mark, text = "_", mark end
    if mark == "$" then text = input:bytes(tonumber(text) + 2):sub(1, -3) end
    parts[#parts + 1] = (is_command and "" or mark) .. string.pack(mark == "*" and ">I4" or ">s4", text)
    left = left - 1 + (mark == "*" and tonumber(text) or 0)
  until left == 0
  if is_command then parts[1] = ({ AUTH = "\1", HELLO = "\1" })[parts[2]:sub(5):upper()] or "\0" end
  return table.concat(parts)
end
local function write(frame, is_command)
  local out, at = {}, is_command and 2 or 1
  while at <= #frame do
    local mark = is_command and "$" or frame:sub(at, at)
    local text, after = string.unpack(mark == "*" and ">I4" or ">s4", frame, is_command and at or at + 1)
    out[#out + 1], at = mark == "_" and text .. "-1" or mark .. (mark == "$" and #text .. "\r\n" or "") .. text, after
  end
  return (is_command and "*" .. #out .. "\r\n" or "") .. table.concat(out, "\r\n") .. "\r\n"
end
return function(layer) return {
  read = function(input) layer:deliver(read(input, layer.side == "server")) end,
  write = function(frame) layer:transmit(write(frame, layer.side == "client")) end,
} end
