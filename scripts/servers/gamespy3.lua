-- A practice GameSpy 3 server. It gives the keys of both Battlefield 2142 and Minecraft Query.
--   --set name=TEXT, map=TEXT, max_players=N
--   --set players=N     how many made-up players it lists; 64 need several datagrams
--   --set challenge=N   the token to hand out, or 0 for none; otherwise each client gets a random one
--   --set datagram=N    the size at which an answer is split

local SERVER, PLAYERS, TEAMS = 0, 1, 2
local HEADER_SIZE = 16
local MOST_PARTS = 128

---@alias Column { name: string, cells: string[] }

---@param client Bot
---@param name string
---@param default integer
---@param low integer
---@param high integer
---@return integer
local function setting(client, name, default, low, high)
  local value = math.tointeger(client.vars[name] or default)
  if not value or value < low or value > high then
    error({ cause = "bad_script", message = ("`%s` must be a whole number from %d to %d"):format(name, low, high) })
  end
  return value
end

---@param client Bot
---@param players integer
---@return [string, string][]
local function server_keys(client, players)
  local map, here = tostring(client.vars.map or "Practice"), client.listeners.main
  return {
    { "hostname", tostring(client.vars.name or "sockbot practice server") },
    { "gametype", "SMP" },
    { "game_id", "MINECRAFT" },
    { "version", "1.0" },
    { "plugins", "" },
    { "map", map },
    { "numplayers", tostring(players) },
    { "maxplayers", tostring(client.vars.max_players or math.max(players, 64)) },
    { "hostport", tostring(here.port) },
    { "hostip", here.host },
    { "gamename", "sockbot" },
    { "gamever", "1.0" },
    { "mapname", map },
  }
end

---@param players integer
---@return table<integer, Column[]>
local function tables(players)
  local function column(name, cell)
    local cells = {}
    for row = 1, players do
      cells[row] = tostring(cell(row))
    end
    return { name = name, cells = cells }
  end
  return {
    [PLAYERS] = {
      column("player_", function(row) return "Practice_Player" .. row end),
      column("score_", function(row) return row * 10 end),
      column("ping_", function(row) return 20 + row end),
      column("team_", function(row) return 1 + row % 2 end),
    },
    [TEAMS] = { { name = "team_t", cells = { "Pac", "EU" } }, { name = "score_t", cells = { "0", "0" } } },
  }
end

---Fills datagrams as the games do: what reaches the end of one is cut short, and sent again in the next.
---@param keys [string, string][]
---@param columns table<integer, Column[]>
---@param size integer
---@return { section: integer, body: string }[]
local function split(keys, columns, size)
  local section, room = SERVER, size - HEADER_SIZE
  local parts = { { section = section, body = "" } }

  ---@param bytes string
  ---@param again string what opens the next datagram if `bytes` do not fit
  local function put(bytes, again)
    local part = parts[#parts]
    local left = room - #part.body
    if #bytes <= left then
      part.body = part.body .. bytes
    else
      part.body = left > 0 and part.body .. bytes:sub(1, left - 1) .. "\0" or part.body
      parts[#parts + 1] = { section = section, body = again }
    end
  end

  for _, pair in ipairs(keys) do
    local bytes = pair[1] .. "\0" .. pair[2] .. "\0"
    put(bytes, bytes)
  end
  for next_section = PLAYERS, TEAMS do
    section = next_section
    put("\0" .. string.char(section), "")
    for _, column in ipairs(columns[section]) do
      put(column.name .. "\0\0", column.name .. "\0\0")
      for row, cell in ipairs(column.cells) do
        put(cell .. "\0", column.name .. "\0" .. string.char(row - 1) .. cell .. "\0")
      end
      put("\0", "")
    end
  end
  put("\0", "\0")
  return parts
end

---@param client Bot
---@param session integer
---@param keys [string, string][]
local function answer_shortly(client, session, keys)
  ---@type table<string, string|integer>
  local fields = { session = session }
  for _, pair in ipairs(keys) do
    fields[pair[1]] = pair[2]
  end
  fields.hostport = client.listeners.main.port
  client:send("ShortAnswer", fields, { loose = true })
end

---@param client Bot
return function(client)
  local token = setting(client, "challenge", math.random(1 << 24, (1 << 31) - 1), -(1 << 31), (1 << 31) - 1)
  local players, size = setting(client, "players", 3, 0, 255), setting(client, "datagram", 1400, 100, 65000)

  client:on("Challenge", function(asked)
    client:send("Challenge", { session = asked.session, token = tostring(token) })
  end)

  client:on("Query", function(query)
    if token ~= 0 and query.token ~= token then
      return client:count("wrong_tokens")
    end
    client:count("queries")
    local keys, wants = server_keys(client, players), query.wants or (token == 0 and query.token)
    if not wants then
      return answer_shortly(client, query.session, keys)
    end
    local parts = split(keys, tables(players), wants & 1 == 1 and size or 65000)
    assert(#parts <= MOST_PARTS, "the answer needs too many datagrams; raise `datagram`")
    for index, part in ipairs(parts) do
      local answer = { session = query.session, index = index - 1, last = index == #parts }
      answer.section = part.section
      answer.body = part.body
      client:send("Answer", answer)
    end
  end)
end
