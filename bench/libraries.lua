-- sockbot test bench/libraries.lua --protocol minecraft: times the libraries from Lua, on small and large inputs.
local compress = require("sockbot.compress")
local crypto = require("sockbot.crypto")
local formats = { json = require("sockbot.json"), msgpack = require("sockbot.msgpack") }

local SIZES = { 10, 1000, 10000 }
local RECORDS_TO_TIME = 50000
local KEY = ("k"):rep(16)

---@param count integer
---@return table[]
local function records(count)
  local list = {}
  for id = 1, count do
    list[id] = { id = id, name = "item " .. id, at = { x = id / 7, y = id % 9 }, tags = { "a", "b" } }
  end
  return list
end

local rows = {}

---@param name string
---@param prepare fun(list: table[], text: string): function, ... is given the records and their JSON, and returns the call to time
local function row(name, prepare) table.insert(rows, { name = name, prepare = prepare }) end

for _, name in ipairs { "json", "msgpack" } do
  local format = formats[name]
  row(name .. ".encode", function(list) return format.encode, list end)
  row(name .. ".decode", function(list) return format.decode, format.encode(list) end)
end
for _, name in ipairs { "zlib", "zstd", "lz4" } do
  row("compress " .. name, function(_, text) return compress.compress, name, text end)
  row("decompress " .. name, function(_, text) return compress.decompress, name, compress.compress(name, text) end)
end
row("sha256", function(_, text) return crypto.hash, "sha256", text end)
row("aes-gcm", function(_, text) return crypto.encrypt, "aes-gcm", KEY, KEY:sub(1, 12), text end)

---@param repeats integer
---@param call function
---@param ... any
---@return number
local function microseconds_each(repeats, call, ...)
  local began = os.clock()
  for _ = 1, repeats do call(...) end
  return (os.clock() - began) * 1e6 / repeats
end

---@param bot Bot
return function(bot)
  for _, it in ipairs(rows) do
    local line = ("%-16s"):format(it.name)
    for _, size in ipairs(SIZES) do
      local list = records(size)
      local time = microseconds_each(RECORDS_TO_TIME // size, it.prepare(list, formats.json.encode(list)))
      line = line .. ("%10.1f µs for %d"):format(time, size)
      -- A script that never waits is stopped.
      bot:sleep(0)
    end
    print(line)
  end
  bot:quit()
end
