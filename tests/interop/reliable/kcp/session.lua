return {
  login = function(session) session:send("Login", { name = session.name, password = session:password() }) end,
  on_login = {
    Welcome = function(session) session:joined() end,
    Refused = function(session, refusal) session:fail("wrong_password", refusal.reason) end,
  },
}
