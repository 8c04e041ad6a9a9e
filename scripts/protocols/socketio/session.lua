-- The server gets the fields of `connect` as `socket.handshake.auth`.
return {
  on_login = {
    open = function(session)
      local has_password, password = pcall(session.password, session)
      session:send("connect", { username = session.name, password = has_password and password or nil })
    end,
    connect = function(session) session:joined() end,
    connect_error = function(session, packet) session:fail("login_refused", packet.message) end,
  },
  on = {
    ping = function(session) session:send("pong") end,
    disconnect = function(session) session:fail("kicked", "the server disconnected the socket") end,
  },
  leave = function(session) session:send("disconnect") end,
}
