-- `bot.store`: a table that outlives reconnects, reloads and the process. It is saved as a Lua literal, which holds
-- every key, integer and byte exactly.

---@type table<string, any>, fun(value: any, cause: string?, message: string?): any
local native, must = ...
local FORMAT, MAX_DEPTH = 1, 100

---By bot id, for the bots that have touched theirs.
---@type table<integer, { data: table, saved: string }>
local stores = {}

---@param value any
---@return string
local function literal(value)
  local short = math.type(value) == "float" and tostring(value)
  return short and tonumber(short) == value and short or ("%q"):format(value)
end

---@param value any
---@param path string
---@param depth integer
---@param out string[]
local function write(value, path, depth, out)
  local kind = type(value)
  if kind == "string" or kind == "number" or kind == "boolean" then
    out[#out + 1] = literal(value)
    return
  elseif kind ~= "table" then
    error(("%s is a %s, which cannot be saved"):format(path, kind), 0)
  elseif depth > MAX_DEPTH then
    error(("%s… holds itself, or nests over %d deep"):format(path:sub(1, 60), MAX_DEPTH), 0)
  end
  local keys, items = {}, {}
  for key, item in next, value do
    if type(key) == "table" or type(key) == "function" or type(key) == "thread" then
      error(("%s has a %s as a key, which cannot be saved"):format(path, type(key)), 0)
    end
    keys[#keys + 1] = "[" .. literal(key) .. "]"
    items[keys[#keys]] = item
  end
  -- Sorted, so that the same data is the same text.
  table.sort(keys)
  out[#out + 1] = "{"
  for _, key in ipairs(keys) do
    out[#out + 1] = "\n" .. ("  "):rep(depth) .. key .. " = "
    write(items[key], path .. key, depth + 1, out)
    out[#out + 1] = ","
  end
  out[#out + 1] = " }"
end

---@param data table
---@return string
local function serialize(data)
  local out = { ("return { format = %d, data = "):format(FORMAT) }
  write(data, "bot.store", 1, out)
  return table.concat(out) .. " }\n"
end

---A file that cannot be read fails the bot, and so is never written over.
---@param id integer
---@return table
local function load_store(id)
  local text = must(native.read_store(id))
  if not text then
    return {}
  end
  local chunk = load(text:gsub("^\xef\xbb\xbf", ""), "=store", "t", {})
  local ok, file = pcall(chunk or error)
  if not (ok and type(file) == "table" and file.format == FORMAT and type(file.data) == "table") then
    must(nil, "script", ("%s is damaged, or is not a store of format %d"):format(native.store_path(id), FORMAT))
  end
  return file.data
end

local store = {}

---@param id integer
---@return { data: table, saved: string }
function store.of(id)
  if not stores[id] then
    local data = load_store(id)
    stores[id] = { data = data, saved = serialize(data) }
  end
  return stores[id]
end

---@param id integer
---@param open { data: table, saved: string }
local function save(id, open)
  local ok, text = pcall(serialize, open.data)
  if not ok then
    native.fail(id, text)
  elseif text ~= open.saved then
    open.saved = text
    native.write_store(id, text)
  end
end

---@return integer[]
function store.open_ids()
  local ids = {}
  for id in pairs(stores) do
    ids[#ids + 1] = id
  end
  return ids
end

---@param id integer
function store.save(id)
  save(id, stores[id])
end

---@param id integer
function store.close(id)
  local open = stores[id]
  stores[id] = nil
  if open then
    save(id, open)
  end
end

return store
