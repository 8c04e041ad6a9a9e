-- Logs in with `AUTH`. Scripts send any other command with `bot:request`.
return {
  login = function(session) session:send("Auth", { _rest = { session:password() } }) end,
  on_login = {
    Status = function(session) session:joined() end,
    Error = function(session, reply) session:fail("wrong_password", reply.value.text) end,
  },
}
