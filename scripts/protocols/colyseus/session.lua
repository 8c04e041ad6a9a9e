local REFUSALS = { [401] = "wrong_password", [525] = "wrong_password", [503] = "server_full" }

return {
  sign_in = function(session)
    local answer = session:http {
      url = "/matchmake/joinOrCreate/" .. session.game.room,
      json = { name = session.name, password = session.account.password },
      raise = false,
    }
    if answer.status ~= 200 then
      local cause = REFUSALS[answer.status] or "login_refused"
      session:fail(cause, ("no seat: %d %s"):format(answer.status, answer.json and answer.json.error or ""))
    end
    local seat = answer.json
    local path = ("/%s/%s?sessionId=%s"):format(seat.processId, seat.roomId, seat.sessionId)
    return { target = seat.publicAddress, path = path }
  end,
  on = {
    join_room = function(session)
      session:send("join_room")
      session:joined()
    end,
    error = function(session, packet) session:fail("kicked", packet.text) end,
  },
  leave = function(session) session:send("leave_room") end,
}
