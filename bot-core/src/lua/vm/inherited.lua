-- Copies the tables given to `send`, with the fields that they inherit, into plain ones. See inherited.rs.

---@type table, integer, table
local PACKET_MARK, MAX_VALUES, LIST_MARK = ...
local MAX_ANCESTORS = 100

---A received packet's metatable only raises errors for unknown names, so it counts as none.
---@param value table
---@param name string
---@return any
local function metamethod(value, name)
  local metatable = getmetatable(value)
  if type(metatable) == "table" and rawget(metatable, 2) ~= PACKET_MARK then
    return rawget(metatable, name)
  end
end

---As `value[key]`, for a key that `value` itself lacks.
---@param value table
---@param key string|integer
---@return any
local function inherited(value, key)
  for _ = 1, MAX_ANCESTORS do
    local parent = metamethod(value, "__index")
    if type(parent) == "function" then
      -- Every packet is asked for its surplus bytes, and a function that answers any name would invent some.
      if key == "_tail" then
        return nil
      end
      return parent(value, key)
    elseif type(parent) ~= "table" then
      -- A `__metatable` field hides the real metatable, which Lua's own look-up still follows.
      local metatable = getmetatable(value)
      if metatable ~= nil and type(metatable) ~= "table" then
        return value[key]
      end
      return nil
    elseif rawget(parent, key) ~= nil then
      return rawget(parent, key)
    end
    value = parent
  end
  error("the chain of `__index` tables is too long, or a circle", 0)
end

---Returns the copy of `fields`, and three functions that take that copy or a table in it.
---@param fields any
---@return any copy, function member, function length, function names
return function(fields)
  local copy_of, original_of, length_of = {}, {}, {}

  ---@param value any
  ---@return any
  local function copied(value)
    if type(value) ~= "table" or original_of[value] then
      return value
    end
    if not copy_of[value] then
      local copy = {}
      for key, item in next, value do
        copy[key] = item
      end
      -- The mark of an empty list hides itself in this way.
      if getmetatable(value) == false and next(value) == nil then
        setmetatable(copy, LIST_MARK)
      end
      copy_of[value] = copy
      original_of[copy] = value
    end
    return copy_of[value]
  end

  ---Looks a member up, and keeps it in the copy.
  ---@param copy table
  ---@param key string|integer
  ---@return any
  local function member(copy, key)
    local value = copy[key]
    if value == nil then
      value = inherited(original_of[copy], key)
      -- A class's method is no field, even if a field has its name.
      if type(value) == "function" then
        return nil
      end
    end
    copy[key] = copied(value)
    return copy[key]
  end

  ---A list is as long as `__len` says, or else as far as `ipairs` would go.
  ---@param copy table
  ---@return integer
  local function length(copy)
    if not length_of[copy] then
      local count = #original_of[copy]
      if not metamethod(original_of[copy], "__len") then
        while count <= MAX_VALUES and member(copy, count + 1) ~= nil do
          count = count + 1
        end
      end
      if count > MAX_VALUES then
        error(("a list has over %d items"):format(MAX_VALUES), 0)
      end
      for index = 1, count do
        if member(copy, index) == nil then
          error(("a list of length %d has no item %d"):format(count, index), 0)
        end
      end
      length_of[copy] = count
    end
    return length_of[copy]
  end

  ---The keys of a table whose names are free, as in NBT: its own, and those of the tables that it inherits from.
  ---@param copy table
  ---@return any[]
  local function names(copy)
    local found, seen, value = {}, {}, original_of[copy]
    for _ = 1, MAX_ANCESTORS do
      for key in pairs(value) do
        if not seen[key] and key ~= "__index" and member(copy, key) ~= nil then
          seen[key] = true
          found[#found + 1] = key
        end
      end
      value = metamethod(value, "__index")
      if type(value) ~= "table" then
        break
      end
    end
    return found
  end

  return copied(fields), member, length, names
end
