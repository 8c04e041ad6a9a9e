-- Who may connect, and how much one address may create.

local BLOCK_SECONDS, BAN_SECONDS = 5, 24 * 3600
local MAX_PER_ADDRESS = 5
local MAX_ATTEMPTS = { NewAccount = 4, NewCharacter = 5 }

local gate = {}
local connections = 0
---@type table<string, table<string, number>>
local addresses = {}

---@param client Bot
---@return table<string, number>
local function record_of(client)
  local host = client.address:match("^(.*):")
  addresses[host] = addresses[host] or { blocked_until = -1, connections = 0, NewAccount = 0, NewCharacter = 0 }
  return addresses[host]
end

---Returns once the client may be greeted, or closes its connection.
---@param client Bot
function gate.admit(client)
  while connections >= (client.vars.max_players or math.huge) do
    client:sleep(0.25)
  end
  local address = record_of(client)
  if client.vars.stock_limits then
    local is_blocked = client:now() < address.blocked_until
    address.blocked_until = is_blocked and address.blocked_until or client:now() + BLOCK_SECONDS
    if is_blocked or address.connections >= MAX_PER_ADDRESS then
      client:quit()
    end
  end
  connections = connections + 1
  address.connections = address.connections + 1
  client:on_event("disconnect", function()
    connections = connections - 1
    address.connections = address.connections - 1
  end)
end

---Counts an attempt to create something. One too many bans the address.
---@param client Bot
---@param packet "NewAccount"|"NewCharacter"
---@return boolean
function gate.may_create(client, packet)
  local address = record_of(client)
  address[packet] = address[packet] + 1
  if client.vars.stock_limits and address[packet] > MAX_ATTEMPTS[packet] then
    address.blocked_until = client:now() + BAN_SECONDS
    return false
  end
  return true
end

return gate
