-- The values that version 0.1.0 saved in the stores beside this file.
local bytes = {}
for byte = 0, 255 do
  bytes[#bytes + 1] = string.char(byte)
end
local deep = {}
for _ = 1, 98 do
  deep = { deep }
end
return {
  "first",
  bytes = table.concat(bytes),
  text = "zoë\r\n]] \0001",
  integers = { 0, -1, math.mininteger, math.maxinteger },
  floats = { 2.0, -0.0, 0.1, 1 / 3, -1e300 / 7, 5e-324, 2.0 ^ 63, math.huge, -math.huge, 0 / 0 },
  keys = { [true] = false, [false] = true, [0.1] = 1, [math.huge] = 2, [math.mininteger] = 3, ["\255\n"] = 4 },
  deep = deep,
}
