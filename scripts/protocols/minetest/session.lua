-- Registers a name that the server does not know, and logs any other in by SRP.
local compress, schema, srp = require("sockbot.compress"), require("sockbot.schema"), require("srp")

local CAUSES = {
  wrong_password = "wrong_password",
  too_many_users = "server_full",
  already_connected = "already_online",
}

local function introduce(session)
  session:send("Init", { name = session.name })
end

-- Characters beyond the first plane, which take two units, are not put together.
local function from_wide(units)
  for index, unit in ipairs(units) do
    units[index] = utf8.char(unit)
  end
  return table.concat(units)
end

return {
  login = function(session)
    session:send("Knock")
    -- The server drops an `Init` that comes before it has made room for the new peer.
    session.introducing = session:every(0.25, introduce)
  end,
  on_login = {
    Hello = function(session, hello)
      session:off(session.introducing)
      if hello.ways.register then
        local salt, verifier = srp.register(session.name, session:password())
        session:send("Register", { salt = salt, verifier = verifier, is_empty = false })
      else
        local public
        public, session.prove = srp.begin(session.name, session:password())
        session:send("SrpA", { public = public })
      end
    end,
    SrpB = function(session, challenge)
      session:send("SrpM", { proof = session.prove(challenge.salt, challenge.public) })
    end,
    Accepted = function(session)
      session:send("Init2", { language = "" })
    end,
    ItemDefinitions = function(session, packet)
      session.items = packet.zlib
    end,
    AnnounceMedia = function(session)
      session:send("Ready")
    end,
    MovePlayer = function(session)
      session:joined()
    end,
  },
  on = {
    Denied = function(session, packet)
      local own_words = packet.text ~= "" and packet.text
      local cause = CAUSES[packet.reason] or (session.position and "kicked" or "login_refused")
      session:fail(cause, own_words or tostring(packet.reason))
    end,
    MovePlayer = function(session, packet)
      local x, y, z = table.unpack(packet.position)
      session.position = { x = x / 10, y = y / 10, z = z / 10 }
    end,
  },
  on_chat = {
    Chat = function(session, packet)
      session:chat(from_wide(packet.text))
    end,
  },
  say = function(session, text)
    session:send("Say", { text = { utf8.codepoint(text, 1, -1) } })
  end,
  calls = {
    item_names = function(session)
      local names = {}
      for index, item in ipairs(schema.decode("ItemList", (compress.decompress("zlib", session.items))).items) do
        names[index] = schema.decode("Item", item).name
      end
      return names
    end,
  },
}
