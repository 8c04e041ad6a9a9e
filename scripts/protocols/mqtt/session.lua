-- Logs in to a broker, keeps the connection alive, and lets scripts publish and subscribe with QoS 1.

---A broker drops a client that has been silent for longer than this many seconds.
local KEEP_ALIVE = 60
local ANSWER_TIMEOUT = 30
local SUBSCRIPTION_REFUSED = 0x80
local CAUSES = { password = "wrong_password", denied = "wrong_password" }

local function ping(session)
  session:send("PingReq")
  session:begin_ping()
end

---Sends a packet, and waits for the answer that has its number. Numbers go from 1 to 65,535, since MQTT forbids 0.
local function ask(session, name, fields, answer_name)
  session.number = (session.number or 0) % 0xffff + 1
  fields.number = session.number
  session:send(name, fields)
  local answer = session:expect(answer_name, {
    timeout = ANSWER_TIMEOUT,
    where = function(packet) return packet.number == fields.number end,
  })
  return answer
end

return {
  login = function(session)
    session:send("Connect", {
      has = { clean = true, name = true, password = true },
      keep_alive = KEEP_ALIVE,
      client_id = session.name,
      name = session.name,
      password = session:password(),
    })
  end,

  on = {
    ConnAck = function(session, answer)
      if answer.code ~= "ok" then
        session:fail(CAUSES[answer.code] or "login_refused", "the broker refuses the login: " .. answer.code)
      end
      session:every(KEEP_ALIVE / 2, ping)
      session:joined()
    end,

    Message = function(session, message)
      session:emit("published", message)
    end,

    PublishAcked = function(session, message)
      session:send("PubAck", { number = message.number })
    end,

    PingResp = function(session)
      session:end_ping()
    end,
  },

  events = { "published" },

  calls = {
    publish = function(session, topic, payload)
      ask(session, "PublishAcked", { topic = topic, payload = payload }, "PubAck")
    end,

    subscribe = function(session, topic)
      local filter = { topic = topic, qos = 1 }
      local answer = ask(session, "Subscribe", { filters = { filter } }, "SubAck")
      if answer.codes[1] == SUBSCRIPTION_REFUSED then
        session:fail("denied", "the broker refuses the topic " .. topic)
      end
    end,
  },

  probe = ping,

  leave = function(session)
    session:send("Disconnect")
  end,
}
