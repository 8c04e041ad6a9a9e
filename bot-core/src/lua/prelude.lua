-- Loads scripts, and gives each bot globals of its own with no way to files, processes or the network.

---@type table<string, any>, table<string, function>, table<string, function>
local native, api, store = ...
local WAIT, must = native.WAIT, api.must
local create, resume, yield = coroutine.create, coroutine.resume, coroutine.yield

---Lets the watchdog stop a coroutine that a script is about to run. It need not be one that the script made:
---`coroutine.running` hands out those of main functions and handlers.
---@param thread thread
---@return thread
local function watched(thread)
  if type(thread) == "thread" then
    native.watched(thread)
  end
  return thread
end

---By bot id. A server's connections all use those at 0.
---@type table<integer, table>
local globals_of = {}
local modules_of = setmetatable({}, { __mode = "k" })

---@return table
local function current_globals()
  return globals_of[native.current()] or globals_of[0]
end

---Passes a bot's waits out through a script's own coroutine.
---@param thread thread
---@param ok boolean
---@param ... any
---@return boolean, any ...
local function forward(thread, ok, ...)
  if ok and ... == WAIT then
    return forward(thread, resume(thread, yield(...)))
  end
  return ok, ...
end

---@param ok boolean
---@param ... any
---@return any ...
local function rethrow(ok, ...)
  if not ok then
    error(..., 0)
  end
  return ...
end

---@param original table
---@param changes table
---@return table
local function copy_with(original, changes)
  for key, value in pairs(original) do
    changes[key] = changes[key] or value
  end
  return changes
end

local standard = copy_with(_G, {
  os = { time = os.time, clock = os.clock, date = os.date, difftime = os.difftime },
  coroutine = copy_with(coroutine, {
    close = function(thread)
      -- One that the watchdog has stopped has its hooks off, so a loop in its `__close` could not be stopped.
      if native.is_stopping() then
        return false
      end
      return coroutine.close(watched(thread))
    end,
    resume = function(thread, ...)
      return forward(thread, resume(watched(thread), ...))
    end,
    wrap = function(body)
      local thread = watched(create(body))
      return function(...)
        return rethrow(forward(thread, resume(thread, ...)))
      end
    end,
  }),
  math = copy_with(math, {
    random = function(low, high)
      if low == 0 and not high then
        low, high = math.mininteger, math.maxinteger
      elseif low and not high then
        low, high = 1, low
      end
      if not low then
        return (native.random())
      end
      low, high = math.tointeger(low), math.tointeger(high)
      if not (low and high and low <= high) then
        error("`math.random` needs whole numbers, the lower one first", 2)
      end
      return (native.random(low, high))
    end,
    randomseed = function(seed)
      native.reseed(math.floor(seed or os.time()))
    end,
  }),
  print = function(...)
    local parts = table.pack(...)
    for index = 1, parts.n do
      parts[index] = tostring(parts[index])
    end
    native.print(table.concat(parts, "\t"))
  end,
  load = function(chunk, name, _, globals)
    return load(chunk, name, "t", globals or current_globals())
  end,
  xpcall = function(body, handler, ...)
    -- The watchdog's error reaches the handler with hooks off, so a loop in there could not be stopped.
    return xpcall(body, function(failure)
      return not native.is_stopping() and handler(failure)
    end, ...)
  end,
  setmetatable = function(value, metatable)
    -- A finalizer would run in the middle of some other bot's turn.
    if metatable and rawget(metatable, "__gc") then
      error("scripts cannot use `__gc`", 2)
    end
    return setmetatable(value, metatable)
  end,
})
standard._G, standard.dofile, standard.loadfile = nil, nil, nil

---What `require` gives where the script has no file of that name. Those of sockbot are added as they are opened.
local libraries = {}
for _, name in ipairs({ "coroutine", "math", "os", "string", "table", "utf8" }) do
  libraries[name] = standard[name]
end

---@param ok boolean
---@param ... any
---@return any ...
local function with_plain_error(ok, ...)
  if ok then
    return ...
  end
  local message = native.library_error((...))
  if not message then
    error(..., 0)
  end
  must(nil, "script", message)
end

---@param name string
---@return table?
local function open_library(name)
  local library = must(native.library(name))
  for key, member in pairs(library or {}) do
    if type(member) == "function" then
      library[key] = function(...)
        return with_plain_error(pcall(member, ...))
      end
    end
  end
  libraries[name] = library
  return library
end

---@alias Chunk fun(globals: table, ...): any
---@alias Compiler fun(module: string): Chunk?, string?, boolean

---@param compile Compiler
---@param name string
---@return Chunk
local function find_module(compile, name)
  local chunk, problem, is_missing = compile(name)
  local library = is_missing and (libraries[name] or open_library(name))
  if library then
    return function()
      return library
    end
  end
  return must(chunk, problem and "bad_script", problem)
end

---Returns a function that runs a script's chunk with fresh globals, as `pcall` would.
---@param chunk Chunk
---@param compile Compiler
---@return fun(id: integer): boolean, any
local function chunk_runner(chunk, compile)
  local compiled = {}
  local function require(name)
    local globals = current_globals()
    local modules = modules_of[globals] or {}
    modules_of[globals] = modules
    if modules[name] == nil then
      compiled[name] = compiled[name] or find_module(compile, name)
      local value = compiled[name](globals, name)
      modules[name] = value == nil or value
    end
    return modules[name]
  end
  local shared = setmetatable(copy_with(standard, { require = require }), {
    __index = function(_, key)
      return key == "_G" and current_globals() or nil
    end,
  })
  local metatable = { __index = shared }
  return function(id)
    globals_of[id] = setmetatable({}, metatable)
    return pcall(chunk, globals_of[id])
  end
end

local prelude = { describe = api.describe }

---@param name string
---@param chunk Chunk
---@param compile Compiler
---@param fields table<string, any>
---@param mentions_store boolean
---@return fun(id: integer, bot_name: string): function?, table
function prelude.load_behaviour(name, chunk, compile, fields, mentions_store)
  local run, new_bot = chunk_runner(chunk, compile), api.bot_maker(fields, store.of)
  return function(id, bot_name)
    local ok, behaviour = run(id)
    if ok and type(behaviour) == "function" then
      return mentions_store and store.preloading(id, behaviour) or behaviour, new_bot(id, bot_name)
    end
    local message = ok and name .. " must end with `return function(bot) ... end`" or api.text_of(behaviour, name)
    return nil, { cause = "bad_script", message = message }
  end
end

---The server script's, if it has one.
---@type function?
local on_http

---@param request table
---@return table? answer, string? problem
function prelude.answer_http(request)
  if not on_http then
    return nil, "a test has no network, and its server script has no `on_http` to answer"
  end
  local ok, answer = pcall(function()
    local parts = { status = "number", headers = "table", body = "string", json = "table" }
    return api.options(on_http(request) or { status = 404 }, parts, "the answer that `on_http` returns")
  end)
  return ok and answer or nil, not ok and tostring(answer) or nil
end

---@param name string
---@param chunk Chunk
---@param compile Compiler
---@param fields table<string, any>
---@return table<string, function>?, table listeners, string? problem
function prelude.load_server(name, chunk, compile, fields)
  fields.listeners = {}
  local ok, result = chunk_runner(chunk, compile)(0)
  local functions = type(result) == "table" and result or { main = result }
  if not ok or type(functions.main) ~= "function" then
    return nil, {}, ok and name .. " must end with `return function(client) ... end`" or api.text_of(result, name)
  end
  on_http, functions.on_http = functions.on_http, nil
  local new_client, by_listener = api.bot_maker(fields, store.of), {}
  for listener, serve in pairs(functions) do
    by_listener[listener] = function(id, client_name)
      return serve, new_client(id, client_name)
    end
  end
  return by_listener, fields.listeners
end

---For a protocol's own scripts, whose chunks run once.
---@param chunk Chunk
---@param compile Compiler
---@return fun(id: integer): boolean, any
function prelude.load_module(_, chunk, compile)
  return chunk_runner(chunk, compile)
end

---For the Lua halves of the proxy, the prompt and users' protocols.
---@return table<string, any>
function prelude.tools()
  return setmetatable({ suggestion = native.suggestion, watched = watched, WAIT = WAIT }, { __index = api })
end

---@param id integer
function prelude.release(id)
  globals_of[id] = nil
  store.forget(id)
end

---For packet tables: reading a field that the layout lacks is an error, and an absent one is nil.
---@param count integer
---@param mark table by which `send` tells these from a script's own metatables
---@return table[]
function prelude.record_metatables(count, mark)
  local function absent(record, key)
    return type(key) == "string" and must(native.absent_field(getmetatable(record)[1], key)) or nil
  end
  local metatables = {}
  for index = 1, count do
    metatables[index] = { index - 1, mark, __index = absent }
  end
  return metatables
end

return prelude
