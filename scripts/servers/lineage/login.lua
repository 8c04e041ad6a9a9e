-- From the key to the choice of a character.

local LOOSE = { loose = true }
local STATS = { "str", "dex", "con", "wis", "cha", "int" }
local STAT_POINTS = 75
local SLOTS = 6
local ACCEPTED, ALREADY_ONLINE, WRONG_PASSWORD = 0, 7, 8
local CREATED, NAME_TAKEN, BAD_NAME, BAD_STATS_OR_NO_SLOT = 2, 6, 9, 21

---By class, in the order of STATS.
local LEAST_STATS = {
  [0] = { 13, 10, 10, 11, 13, 10 },
  { 16, 12, 14, 9, 12, 8 },
  { 11, 12, 12, 12, 9, 12 },
  { 8, 7, 12, 12, 8, 12 },
  { 12, 15, 8, 10, 9, 11 },
  { 13, 11, 14, 12, 8, 11 },
  { 11, 10, 12, 12, 8, 12 },
}

---@class Account
---@field password string
---@field characters table[]
---@field is_online boolean?

---@type table<string, Account>
local accounts = {}
---@type table<string, boolean>
local taken_names = {}
local online_count = 0

local login = {}

---@param client Bot
---@param request { account: string, password: string }
---@return integer? code none when the server is full
---@return Account?
local function judge(client, request)
  local name = request.account:lower()
  if not accounts[name] and client.vars.auto_create ~= false then
    accounts[name] = { password = request.password, characters = {} }
  end
  local account = accounts[name]
  if not account or account.password ~= request.password then
    return WRONG_PASSWORD
  elseif account.is_online then
    return ALREADY_ONLINE
  elseif online_count < (client.vars.max_players or math.huge) then
    return ACCEPTED, account
  end
end

---A refused client may try again on the same connection.
---@param client Bot
---@param packet string
---@return Account
local function authenticate(client, packet)
  while true do
    local code, account = judge(client, client:expect(packet, { timeout = 600 }))
    if code then
      client:send("S_LOGINRESULT", { code = code })
    end
    if account then
      account.is_online = true
      online_count = online_count + 1
      client:on_event("disconnect", function()
        account.is_online = false
        online_count = online_count - 1
      end)
      return account
    end
  end
end

---@param account Account
---@param request table
---@return integer code
local function judge_character(account, request)
  local least, total = LEAST_STATS[request.class], 0
  if request.name == "" or request.name:find("[^%w\128-\255]") then
    return BAD_NAME
  elseif taken_names[request.name:lower()] then
    return NAME_TAKEN
  end
  for index, stat in ipairs(STATS) do
    if not least or request[stat] < least[index] then
      return BAD_STATS_OR_NO_SLOT
    end
    total = total + request[stat]
  end
  return total == STAT_POINTS and #account.characters < SLOTS and CREATED or BAD_STATS_OR_NO_SLOT
end

---@param client Bot
---@param account Account
---@param request table
local function create_character(client, account, request)
  local code = judge_character(account, request)
  client:send("S_NEWCHARWRONG", { code = code })
  if code ~= CREATED then
    return
  end
  local character = { name = request.name, class = request.class, sex = request.sex, level = 1, check = 1 }
  character.hp = 40
  character.max_hp = 40
  character.mp = 1
  character.max_mp = 1
  character.ac = 10
  for _, stat in ipairs(STATS) do
    character[stat] = request[stat]
    character.check = character.check ~ request[stat]
  end
  taken_names[request.name:lower()] = true
  table.insert(account.characters, character)
  client:send("S_NEWCHARPACK", character, LOOSE)
end

---@param client Bot
---@param account Account
---@return table character
local function choose_character(client, account)
  client:send("S_CHARAMOUNT", { count = #account.characters, slots = SLOTS })
  for _, character in ipairs(account.characters) do
    client:send("S_CHARLIST", character, LOOSE)
  end
  while true do
    local request, name = client:expect({ "C_NEWCHAR", "C_LOGINTOSERVER" }, { timeout = 600 })
    if name == "C_NEWCHAR" then
      create_character(client, account, request)
    else
      for _, character in ipairs(account.characters) do
        if character.name:lower() == request.name:lower() then
          return character
        end
      end
      client:quit()
    end
  end
end

---@param client Bot
---@return table character
function login.run(client)
  client:send("S_INITPACKET", { seed = math.random(1, 0x7fffffff) })
  client:on("C_CLIENTVERSION", function()
    client:send("S_SERVERVERSION", { start_time = os.time(), language = client.vars.language or 3 })
  end)
  if client:has("C_BEANFUNLOGINPACKET") then
    return choose_character(client, authenticate(client, "C_BEANFUNLOGINPACKET"))
  end
  local account = authenticate(client, "C_LOGINPACKET")
  client:send("S_COMMONNEWS", { text = "\\f3sockbot\\f2 practice server\n" })
  client:expect("C_COMMONCLICK", { timeout = 600 })
  return choose_character(client, account)
end

return login
