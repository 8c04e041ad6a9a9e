-- The version check, accounts and characters. The result codes are listed by `sockbot packets`.

local gate = require "mir2.gate"

local FOREVER = { timeout = math.huge }
local LOOSE = { loose = true }
local MAX_WRONG_PASSWORDS, BAN_SECONDS = 5, 120
local MAX_CHARACTERS = 4
local UNIX_EPOCH_SECONDS, TICKS_PER_SECOND, UTC = 62135596800, 10000000, 1

---@class Mir2Account
---@field password string
---@field characters table[]
---@field wrong_passwords integer
---@field banned_until integer
---@field client Bot?

local login = {}
---@type table<string, Mir2Account>
local accounts = {}
local taken_names, last_index = {}, 0

---@param client Bot
function login.check_version(client)
  local bytes = client:expect("ClientVersion", FOREVER).VersionHash
  local hash, wanted = ("%02x"):rep(#bytes):format(table.unpack(bytes)), client.vars.version_hash
  local is_accepted = not wanted or hash == tostring(wanted):lower()
  client:send("ClientVersion", { Result = is_accepted and 1 or 0 })
  if not is_accepted then
    client:quit()
  end
end

---@param request table
---@return integer? result
local function malformed(request)
  for result, field in ipairs { { request.AccountID, 3 }, { request.Password, 5 } } do
    local text, shortest = field[1], field[2]
    if #text < shortest or #text > 15 or text:find("%W") then
      return result
    end
  end
end

---@param client Bot
---@param request table
---@return integer result
local function create_account(client, request)
  local id = request.AccountID:lower()
  local refusal = not gate.may_create(client, "NewAccount") and 0 or malformed(request) or accounts[id] and 7
  if not refusal then
    accounts[id] = { password = request.Password, characters = {}, wrong_passwords = 0, banned_until = 0 }
  end
  return refusal or 8
end

---Sends the refusal, if there is one.
---@param client Bot
---@param request table
---@return Mir2Account?
local function authenticate(client, request)
  local account = accounts[request.AccountID:lower()]
  if not account or malformed(request) then
    return client:send("Login", { Result = malformed(request) or 3 })
  end
  if os.time() >= account.banned_until then
    account.wrong_passwords = request.Password == account.password and 0 or account.wrong_passwords + 1
    if account.wrong_passwords == 0 then
      return account
    elseif account.wrong_passwords <= MAX_WRONG_PASSWORDS then
      return client:send("Login", { Result = 4 })
    end
    account.banned_until = os.time() + BAN_SECONDS
  end
  local expiry = { kind = UTC, ticks = (UNIX_EPOCH_SECONDS + account.banned_until) * TICKS_PER_SECOND }
  client:send("LoginBanned", { Reason = "too many wrong passwords", ExpiryDate = expiry })
end

---@param client Bot
---@return Mir2Account
function login.log_in(client)
  local account
  repeat
    local request, name = client:expect({ "NewAccount", "Login" }, FOREVER)
    if name == "NewAccount" then
      client:send("NewAccount", { Result = create_account(client, request) })
    else
      account = authenticate(client, request)
    end
  until account

  local earlier = account.client
  account.client = client
  client:on_event("disconnect", function()
    account.client = account.client ~= client and account.client or nil
  end)
  if earlier then
    pcall(earlier.send, earlier, "Disconnect", { Reason = 1 })
    earlier:quit()
  end
  client:send("LoginSuccess", { Characters = account.characters })
  return assert(account)
end

---@param name string
---@return boolean
local function is_legal_name(name)
  local length = 0
  for _, code in utf8.codes(name) do
    if not (utf8.char(code):match("^[%w_]$") or (code >= 0x4e00 and code <= 0x9fa5)) then
      return false
    end
    length = length + 1
  end
  return length >= 3 and length <= 15
end

---@param client Bot
---@param account Mir2Account
---@param request table
local function create_character(client, account, request)
  local refusal = not gate.may_create(client, "NewCharacter") and 0
    or not is_legal_name(request.Name) and 1
    or request.Gender > 1 and 2
    or request.Class > 4 and 3
    or #account.characters >= MAX_CHARACTERS and 4
    or taken_names[request.Name:lower()] and 5
  if refusal then
    client:send("NewCharacter", { Result = refusal })
    return
  end
  taken_names[request.Name:lower()] = true
  last_index = last_index + 1
  local character = {
    Index = last_index, Name = request.Name, Level = 1, Class = request.Class, Gender = request.Gender,
    LastAccess = { kind = 0, ticks = 0 },
  }
  table.insert(account.characters, character)
  client:send("NewCharacterSuccess", { CharInfo = character })
end

---@param client Bot
---@param account Mir2Account
---@return table character
function login.select_character(client, account)
  while true do
    local request, name = client:expect({ "NewCharacter", "StartGame" }, FOREVER)
    if name == "NewCharacter" then
      create_character(client, account, request)
    else
      for _, character in ipairs(account.characters) do
        if character.Index == request.CharacterIndex then
          client:send("StartGame", { Result = 4, Resolution = 1024 })
          return character
        end
      end
      client:send("StartGame", { Result = 2 }, LOOSE)
    end
  end
end

return login
