-- The login server: credentials, nickname, server list and ticket.

local accounts = require "dofus.accounts"

local LOOSE = { loose = true }
local SERVER_ID, ONLINE, FULL = 1, 3, 7
local BAD_VERSION, WRONG_CREDENTIALS, BANNED = 1, 2, 3
local NICKNAME_TAKEN, NICKNAME_IS_LOGIN, NICKNAME_INVALID = 1, 2, 4

---@type table<string, boolean>
local nicknames = {}

---@param client Bot
---@param packet string
---@param fields table
local function refuse(client, packet, fields)
  client:send(packet, fields, LOOSE)
  client:quit()
end

---Raises an error for a block that does not fit the scheme.
---@param client Bot
---@param request table
---@param salt string
---@return string login, string password, string? aes_key
local function read_credentials(client, request, salt)
  local scheme, characters = client:call("credentials"), {}
  if scheme == "clear_message" then
    return request.username, request.password
  end
  for index, byte in ipairs(request.credentials) do
    characters[index] = string.char(byte & 0xff)
  end
  local block = table.concat(characters)
  if scheme == "clear" or scheme == "aes" then
    local login, password, rest = string.unpack(">s2s2", block)
    return login, password, scheme == "aes" and string.unpack("c32", block, rest) or nil
  end
  block = client:call("rsa_decrypt", block)
  assert(block:sub(1, #salt) == salt)
  if scheme == "rsa_password" then
    return request.login, block:sub(#salt + 1)
  end
  local login, rest = string.unpack("s1", block, #salt + 1)
  return login, block:sub(rest)
end

---@param client Bot
---@return DofusAccount account, string? aes_key
local function identify(client)
  local salt, scheme = accounts.random_letters(), client:call("credentials")
  client:send("ProtocolRequired", { requiredVersion = 1428, currentVersion = 1428, version = "1.0.3" }, LOOSE)
  client:send("HelloConnectMessage", { salt = salt, key = scheme:find("^rsa") and client:call("rsa_public_key") or "" })

  local request = client:expect(scheme == "clear_message" and "ClearIdentificationMessage" or "IdentificationMessage")
  local minor = tonumber((client.protocol.version or ""):match("%.(%d+)"))
  if minor and request.version.minor ~= minor then
    local required = { major = 2, minor = minor }
    refuse(client, "IdentificationFailedForBadVersionMessage", { reason = BAD_VERSION, requiredVersion = required })
  end
  local is_readable, login, password, aes_key = pcall(read_credentials, client, request, salt)
  if not is_readable or password ~= tostring(client.vars.password or "practice") then
    refuse(client, "IdentificationFailedMessage", { reason = WRONG_CREDENTIALS })
  elseif login:find("^banned") then
    refuse(client, "IdentificationFailedMessage", { reason = BANNED })
  end
  return accounts.get(login:lower()), aes_key
end

---@param client Bot
---@param account DofusAccount
local function ask_nickname(client, account)
  client:send("NicknameRegistrationMessage")
  while not account.nickname do
    local nickname = client:expect("NicknameChoiceRequestMessage").nickname
    local reason = (not nickname:match("^[%a-]+$") or #nickname < 3 or #nickname > 29) and NICKNAME_INVALID
      or nickname:lower() == account.login and NICKNAME_IS_LOGIN
      or nicknames[nickname:lower()] and NICKNAME_TAKEN
    if reason then
      client:send("NicknameRefusedMessage", { reason = reason })
    else
      account.nickname = nickname
      nicknames[nickname:lower()] = true
    end
  end
  client:send("NicknameAcceptedMessage")
end

---@param client Bot
---@return integer
local function server_status(client)
  return accounts.players < (client.vars.max_players or math.huge) and ONLINE or FULL
end

---@param client Bot
---@param account DofusAccount
---@param aes_key string?
local function hand_over(client, account, aes_key)
  -- Under AES the ticket opens with its length, and the game server wants that byte back.
  local ticket, game = (aes_key and "\32" or "") .. accounts.random_letters(), client.listeners.game
  accounts.issue(account, ticket)
  client:send("SelectedServerDataMessage", {
    serverId = SERVER_ID,
    address = client.vars.host or game.host,
    port = game.port,
    ports = { (string.unpack("i2", string.pack("I2", game.port))) },
    canCreateNewCharacter = true,
    ticket = aes_key and client:call("aes_encrypt", aes_key, ticket) or ticket,
  }, LOOSE)
  client:count("tickets")
end

---@param client Bot
return function(client)
  local account, aes_key = identify(client)
  accounts.claim(account, client)
  if not account.nickname then
    ask_nickname(client, account)
  end
  client:send("IdentificationSuccessMessage", {
    login = account.login,
    accountId = account.id,
    nickname = account.nickname,
    accountTag = { nickname = account.nickname, tagNumber = tostring(account.id) },
  }, LOOSE)
  local server = { id = SERVER_ID, status = server_status(client), isSelectable = true, charactersSlots = 5 }
  server.charactersCount = #account.characters
  client:send("ServersListMessage", { servers = { server }, canCreateNewCharacter = true }, LOOSE)

  client:on("ServerSelectionMessage", function(selection)
    if selection.serverId == SERVER_ID and server_status(client) == FULL then
      return client:send("SelectedServerRefusedMessage", { serverId = SERVER_ID, error = 0, serverStatus = FULL })
    elseif selection.serverId == SERVER_ID then
      hand_over(client, account, aes_key)
    end
    client:quit()
  end)
end
