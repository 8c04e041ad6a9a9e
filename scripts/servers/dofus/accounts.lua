-- What the login server and the game server both know.

---@class DofusCharacter
---@field id integer
---@field name string
---@field breed integer
---@field sex boolean
---@field level integer
---@field map integer
---@field cell integer
---@field kamas integer
---@field loaves integer

---@class DofusAccount
---@field id integer
---@field login string
---@field nickname string?
---@field characters DofusCharacter[]
---@field ticket string?
---@field client Bot?

local accounts = { players = 0 }

---@type table<string, DofusAccount>
local by_login, by_ticket = {}, {}
local last_id = 0

---@param login string
---@return DofusAccount
function accounts.get(login)
  if not by_login[login] then
    last_id = last_id + 1
    by_login[login] = { id = last_id, login = login, characters = {} }
  end
  return by_login[login]
end

---Gives the account to this connection. As on the real servers, the one that had it is closed without a word.
---@param account DofusAccount
---@param client Bot
function accounts.claim(account, client)
  local earlier = account.client
  account.client = client
  client:on_event("disconnect", function()
    account.client = account.client ~= client and account.client or nil
  end)
  if earlier then
    pcall(earlier.quit, earlier)
  end
end

---@return string
function accounts.random_letters()
  return (("."):rep(32):gsub(".", function()
    return string.char(math.random(65, 90))
  end))
end

---@param account DofusAccount
---@param ticket string
function accounts.issue(account, ticket)
  by_ticket[account.ticket or ticket] = nil
  account.ticket = ticket
  by_ticket[ticket] = account
end

---A ticket is good once.
---@param ticket string
---@return DofusAccount?
function accounts.redeem(ticket)
  local account = by_ticket[ticket]
  by_ticket[ticket] = nil
  return account
end

return accounts
