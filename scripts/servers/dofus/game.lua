-- The game server, up to the choice of a character.

local accounts = require "dofus.accounts"
local world = require "dofus.world"

local LOOSE = { loose = true }
local MAX_CHARACTERS = 5

---By the shape of CharacterCreationResultMessage: 2.68 has a `reason`, and other numbers.
local RESULTS = {
  early = { bad_name = { result = 2 }, taken = { result = 3 }, too_many = { result = 4 } },
  late = { bad_name = { result = 2, reason = 5 }, taken = { result = 2, reason = 2 }, too_many = { result = 3 } },
}

---@type table<string, boolean>
local names = {}
local last_id = 0

---@param client Bot
---@param account DofusAccount
local function list_characters(client, account)
  client:send("CharactersListMessage", { characters = account.characters }, LOOSE)
end

---@param client Bot
---@param account DofusAccount
---@param request table
local function create_character(client, account, request)
  local name, results = request.name, client:has("CharacterLoadingCompleteMessage") and RESULTS.late or RESULTS.early
  local is_legal = #name <= 20 and (name:match("^%u%l%l%l+$") or name:match("^%u%l%l+%-%u%l%l+$"))
  local refusal = #account.characters >= MAX_CHARACTERS and results.too_many
    or names[name:lower()] and results.taken
    or not is_legal and results.bad_name
  client:send("CharacterCreationResultMessage", refusal or { result = 0 }, LOOSE)
  if not refusal then
    last_id = last_id + 1
    names[name:lower()] = true
    local map, cell = world.birthplace(last_id)
    table.insert(account.characters, {
      _type = "CharacterBaseInformations",
      id = last_id,
      name = name,
      breed = request.breed,
      sex = request.sex,
      level = 1,
      kamas = 100,
      loaves = 0,
      map = map,
      cell = cell,
    })
    list_characters(client, account)
  end
end

---@param client Bot
---@param account DofusAccount
---@return DofusCharacter
local function select_character(client, account)
  local requests = { "CharactersListRequestMessage", "CharacterCreationRequestMessage", "CharacterSelectionMessage" }
  while true do
    local request, name = client:expect(requests, { timeout = 900 })
    if name == "CharactersListRequestMessage" then
      list_characters(client, account)
    elseif name == "CharacterCreationRequestMessage" then
      create_character(client, account, request)
    else
      for _, character in ipairs(account.characters) do
        if character.id == request.id then
          return character
        end
      end
      client:send("CharacterSelectedErrorMessage")
    end
  end
end

---@param client Bot
return function(client)
  client:send("HelloGameMessage")
  local account = accounts.redeem(client:expect("AuthenticationTicketMessage").ticket)
  if not account then
    client:send("AuthenticationTicketRefusedMessage")
    client:quit()
    return
  end
  accounts.claim(account, client)
  accounts.players = accounts.players + 1
  client:on_event("disconnect", function()
    accounts.players = accounts.players - 1
  end)
  client:on("BasicPingMessage", function(ping)
    client:send("BasicPongMessage", ping)
  end)
  client:send("AuthenticationTicketAcceptedMessage")

  local character = select_character(client, account)
  client:send("CharacterSelectedSuccessMessage", { infos = character }, LOOSE)
  client:send("SequenceNumberRequestMessage")
  client:expect("GameContextCreateRequestMessage")
  world.enter(client, character)
end
