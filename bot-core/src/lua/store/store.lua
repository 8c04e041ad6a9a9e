-- `bot.store`: an ordinary table that outlives reconnects, reloads and the process.

---@type table<string, any>, table<string, function>
local native, api = ...

---By bot id, for the bots that have touched theirs. A script may put another table in `data`.
---@type table<integer, { data: table }>
local holders = {}

local store = {}

---A file that cannot be read fails the bot, and so is never written over.
---@param id integer
---@return { data: table }
function store.of(id)
  if not holders[id] then
    holders[id] = api.must(native.open_store(id))
  end
  return holders[id]
end

---Has a behaviour wait until its bot's store has been read, if that is a large one. Reading it at the first touch
---would stall the other bots, and waiting there would let this one miss packets.
---@param id integer
---@param behaviour function
---@return function
function store.preloading(id, behaviour)
  if not native.store_is_large(id) then
    return behaviour
  end
  return function(bot)
    api.await(native.preload_store(id))
    return behaviour(bot)
  end
end

---@param id integer
function store.forget(id)
  holders[id] = nil
end

return store
