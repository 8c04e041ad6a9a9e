-- Stands between sockbot and a protocol's ciphers; session.lua adds what sessions need. docs/schema.md describes both.
-- Each function of `glue` returns its value, or nil, a cause and a message.

---@type table<string, function>
local tools = ...
local glue = {}

---The script of each cipher, for messages.
---@type table<table, string>
local script_of = setmetatable({}, { __mode = "k" })

---@param name string
---@param ok boolean
---@param value any
---@return any, string?, string?
local function outcome(name, ok, value)
  if ok then
    return value
  end
  return nil, tools.describe(value, nil, name)
end

---@param name string
---@param run fun(id: integer): boolean, any
---@return any, string?, string?
function glue.check_cipher(name, run)
  local ok, make = run(0)
  if ok and type(make) ~= "function" then
    return nil, "bad_script", name .. " must end with `return function(key, sender) ... end`"
  end
  return outcome(name, ok, make)
end

---@param name string
---@param make function
---@param ... any
---@return any, string?, string?
function glue.start_cipher(name, make, ...)
  local ok, cipher = pcall(make, ...)
  if not ok or not cipher then
    return outcome(name, ok, cipher or nil)
  elseif type(cipher) ~= "table" or type(cipher.encrypt) ~= "function" or type(cipher.decrypt) ~= "function" then
    return nil, "bad_script", name .. ": its function must return `{ encrypt = ..., decrypt = ... }`, or nil"
  end
  script_of[cipher] = name
  return cipher
end

---@param cipher table
---@param action "encrypt"|"decrypt"
---@param bytes string
---@return any, string?, string?
function glue.transform(cipher, action, bytes)
  local ok, result = pcall(cipher[action], bytes)
  if ok and type(result) ~= "string" then
    return nil, "script", ("%s: `%s` must return a string, not %s"):format(script_of[cipher], action, type(result))
  end
  return outcome(script_of[cipher], ok, result)
end

return glue
