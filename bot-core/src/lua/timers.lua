-- `after`, `every` and `off` for sessions and a proxy's connections. timer.rs has their rules, and says when to fire.

---@type table<string, function>
local tools = ...
local need = tools.need
local timers = {}

---Each owner's functions, by handle.
---@type table<table, table<integer, function>>
local actions_of = setmetatable({}, { __mode = "k" })

---@param class table
---@param name string what usage text calls an object of that class
---@param ask fun(owner: any, action: string, ...): any calls Rust, and refuses an owner that is none
function timers.add_methods(class, name, ask)
  for method, repeats in pairs({ after = false, every = true }) do
    local usage = ("%s:%s(seconds, action)"):format(name, method)

    ---@param owner table
    ---@param seconds number
    ---@param action function
    ---@return integer handle
    class[method] = function(owner, seconds, action)
      -- After a call with a dot, `ask` has the better message.
      if type(owner) == "table" then
        need(seconds, "number", usage)
        need(action, "function", usage)
      end
      local handle = ask(owner, "add_timer", seconds, repeats)
      actions_of[owner] = actions_of[owner] or {}
      actions_of[owner][handle] = action
      return handle
    end
  end

  ---@param owner table
  ---@param handle integer?
  function class.off(owner, handle)
    ask(owner, "remove_timer", need(handle or 0, "number", name .. ":off(handle)"))
    if handle and actions_of[owner] then
      actions_of[owner][handle] = nil
    end
  end
end

---The function of a timer that has come due.
---@param owner table
---@param handle integer
---@param is_last boolean
---@return function
function timers.take(owner, handle, is_last)
  local action = actions_of[owner][handle]
  if is_last then
    actions_of[owner][handle] = nil
  end
  return action
end

---@param owner table
function timers.forget(owner)
  actions_of[owner] = nil
end

return timers
