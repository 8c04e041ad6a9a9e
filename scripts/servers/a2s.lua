-- A practice server for Valve's queries. It challenges every new client, and splits long answers.
--
--   name, map, max_players   what it reports
--   players, rules           how many made-up ones it lists (default 3 of each)
--   datagram                 the size at which an answer is split (default 1248)
local crypto, schema = require("sockbot.crypto"), require("sockbot.schema")

---A datagram that is sent as it is, without the protocol's prefix.
local AS_IT_IS = 0xffffffff
local IDS = { Info = "I", Players = "D", Rules = "E" }

local last_split = 0

---@param client Bot
---@param name string
---@param fields table
local function answer(client, name, fields)
  local whole = "\255\255\255\255" .. IDS[name] .. schema.encode("server " .. name, fields)
  local size = client.vars.datagram or 1248
  if #whole <= size then
    client:send(name, fields)
    return
  end
  last_split = last_split + 1
  local count = (#whole + size - 1) // size
  for index = 0, count - 1 do
    local header = string.pack("<i4I4BBI2", -2, last_split, count, index, size)
    client:send_raw(AS_IT_IS, header .. whole:sub(index * size + 1, (index + 1) * size))
  end
end

---@param vars table
---@return table<string, table> fields by the answer's name
local function answers_of(vars)
  local players, rules = {}, {}
  for row = 1, vars.players or 3 do
    players[row] = { index = 0, name = "Practice_Player" .. row, score = 10 * row, seconds = row + 0.5 }
  end
  for row = 1, vars.rules or 3 do
    rules[row] = { name = "practice_rule" .. row, value = tostring(row) }
  end
  local info = {
    protocol = 17,
    name = vars.name or "sockbot practice server",
    map = vars.map or "Practice",
    folder = "practice",
    game = "Practice",
    app = 480,
    players = #players,
    max_players = vars.max_players or math.max(#players, 64),
    bots = 0,
    kind = "dedicated",
    system = "linux",
    has_password = false,
    has_vac = true,
    version = "1.0",
    has = { port = true, keywords = true, game_id = true },
    port = 27015,
    keywords = "practice,test",
    game_id = 480,
  }
  return { Info = info, Players = { count = #players, rows = players }, Rules = { count = #rules, rows = rules } }
end

---@param client Bot
return function(client)
  local challenge = crypto.random(4)
  for name, fields in pairs(answers_of(client.vars)) do
    client:on("Ask" .. name, function(request)
      if request.challenge == challenge then
        answer(client, name, fields)
      else
        client:send("Challenge", { challenge = challenge })
      end
    end)
  end
end
