return {
  sign_in = function(session)
    local answer = session:http { url = "/login", json = { name = session.name, password = session:password() } }
    return { headers = { Authorization = "Bearer " .. answer.json.token } }
  end,
  on = {
    welcome = function(session) session:joined() end,
    kick = function(session, packet) session:fail("kicked", packet.reason) end,
  },
  on_chat = {
    said = function(session, packet) session:chat(packet.text, packet.name) end,
  },
  say = function(session, text) session:send("say", { text = text }) end,
}
