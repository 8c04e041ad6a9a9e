local function ping(session) session:send("PingReq") session:begin_ping() end
local function ask(session, name, fields, answer)
  session.number = (session.number or 0) % 0xffff + 1
  fields.number = session.number
  session:send(name, fields)
  return (session:expect(answer, { timeout = 30, where = function(it) return it.number == fields.number end }))
end
return {
  login = function(session)
    session:send("Connect", { has = { clean = true, name = true, password = true }, keep_alive = 60,
      client_id = session.name, name = session.name, password = session:password() })
  end,
  on = {
    ConnAck = function(session, answer)
      local cause = (answer.code == "password" or answer.code == "denied") and "wrong_password" or "login_refused"
      if answer.code ~= "ok" then session:fail(cause, "the broker refuses the login: " .. answer.code) end
      session:every(30, ping)
      session:joined()
    end,
    Message = function(session, message) session:emit("published", message) end,
    PublishAcked = function(session, message) session:send("PubAck", { number = message.number }) end,
    PingResp = function(session) session:end_ping() end,
  },
  events = { "published" },
  calls = {
    publish = function(session, topic, payload)
      ask(session, "PublishAcked", { topic = topic, payload = payload }, "PubAck")
    end,
    subscribe = function(session, topic)
      local answer = ask(session, "Subscribe", { filters = { { topic = topic, qos = 1 } } }, "SubAck")
      if answer.codes[1] == 0x80 then session:fail("denied", "the broker refuses the topic " .. topic) end
    end,
  },
  probe = ping,
  leave = function(session) session:send("Disconnect") end,
}
