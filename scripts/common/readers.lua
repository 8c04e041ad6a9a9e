-- Reading a script's settings, with a clear error for each mistake.

---Gives the value as the script uses it, or raises an error that names the setting.
---@alias Reader fun(value: any, name: string): any

---@class Readers
---@field package owner string what errors call the script
local Readers = {}
Readers.__index = Readers

---@param owner string
---@return Readers
function Readers.new(owner)
  return setmetatable({ owner = owner }, Readers)
end

---@param holds boolean
---@param name string
---@param expected string
function Readers:expect(holds, name, expected)
  if not holds then
    error(("the %s's setting `%s` must be %s"):format(self.owner, name, expected), 0)
  end
end

---@param expected string
---@param fits fun(value: any): boolean
---@return Reader
function Readers:kind(expected, fits)
  return function(value, name)
    self:expect(fits(value), name, expected)
    return value
  end
end

---@return Reader
function Readers:switch()
  return self:kind("true or false", function(value) return type(value) == "boolean" end)
end

---@return Reader
function Readers:share()
  return self:kind("a share from 0 to 1", function(value)
    return type(value) == "number" and value >= 0 and value <= 1
  end)
end

---@param read Reader
---@return Reader
function Readers:list_of(read)
  return function(value, name)
    self:expect(type(value) == "table" and (#value > 0 or next(value) == nil), name, "a list")
    local list = {}
    for index, member in ipairs(value) do
      list[index] = read(member, ("%s[%d]"):format(name, index))
    end
    return list
  end
end

---@param readers table<string, Reader>
---@param ... string the keys that it cannot do without
---@return Reader
function Readers:table_of(readers, ...)
  local required = { ... }
  return function(value, name)
    self:expect(type(value) == "table" and #value == 0, name, "a table")
    local fields = {}
    for key, field in pairs(value) do
      if not readers[key] then
        error(("the %s has no setting `%s.%s`"):format(self.owner, name, key), 0)
      end
      fields[key] = readers[key](field, name .. "." .. key)
    end
    for _, key in ipairs(required) do
      self:expect(fields[key] ~= nil, name .. "." .. key, "given")
    end
    return fields
  end
end

---@param vars table<string, any>
---@param readers table<string, Reader>
---@param defaults table
---@return any settings
function Readers:read(vars, readers, defaults)
  local settings = setmetatable({}, { __index = defaults })
  for name, value in pairs(vars) do
    if readers[name] then
      settings[name] = readers[name](value, name)
    else
      -- It may be meant for another script of the same scenario.
      print(("the %s has no setting `%s`"):format(self.owner, name))
    end
  end
  return settings
end

return Readers
