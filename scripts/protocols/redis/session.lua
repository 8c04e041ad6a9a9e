local function plain(kind, reply)
  if kind ~= "Array" then return kind == "Integer" and tonumber(reply.value) or kind ~= "Null" and reply.value end
  for index, item in ipairs(reply.value) do reply.value[index] = plain(item.kind, item) end
  return reply.value
end
return {
  login = function(session) session:send("Auth", { words = { session:password() } }) end,
  on_login = { Status = function(session) session:joined() end,
    Error = function(session, reply) session:fail("wrong_password", reply.value) end },
  on = { Reply = function(session) session.replies = (session.replies or 0) + 1 end },
  calls = { command = function(session, name, ...)
    session:send("Command", { name = name, words = { ... } })
    local turn = math.max(session.last_turn or 0, session.replies or 0) + 1 -- Replies have no id, but come in order.
    session.last_turn = turn
    local reply, kind = session:expect("Reply", { timeout = 30, where = function() return session.replies == turn end })
    return kind == "Error" and session:fail("denied", reply.value) or plain(kind, reply)
  end },
}
