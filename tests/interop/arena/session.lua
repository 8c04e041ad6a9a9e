return {
  login = function(session)
    session:send("login", { name = session.name, password = "sesame" })
  end,
  on = {
    welcome = function(session, packet)
      session.position = packet.at
      session:joined()
    end,
    ping = function(session, packet) session:send("pong", { token = packet.token }) end,
    moved = function(session, packet)
      session.position = packet
      session:arrived()
    end,
    kick = function(session, packet) session:fail("kicked", packet.kick) end,
  },
  walk = function(session, goal) session:send("move", { to = { x = goal.x // 1, y = goal.y // 1 } }) end,
}
