-- Answers chat commands: !ping, !where, !uptime, and any reply that a scenario's `vars.replies` adds.
--   --set alert=WORD   a line with this word goes to bot:notify
--   --set gap=3        the least seconds between two answers, so that no one can get the bot muted

---@param bot Bot
return function(bot)
  local replies = bot.vars.replies or {}
  local gap = bot.vars.gap or 3
  local alert = bot.vars.alert
  local began = bot:now()
  local answered_at = -math.huge

  ---@type table<string, fun(): string>
  local commands = {
    ping = function()
      return "pong"
    end,
    where = function()
      local at = assert(bot:position())
      return ("I am at %.0f, %.0f"):format(at.x, at.z or at.y)
    end,
    uptime = function()
      return ("online for %.0f minutes"):format((bot:now() - began) // 60)
    end,
  }

  bot:join()
  bot:on_event("chat", function(event)
    if alert and event.text:lower():find(tostring(alert):lower(), 1, true) then
      bot:notify((event.sender and event.sender .. ": " or "") .. event.text)
    end
    local command = event.text:match("!(%a+)%s*$")
    local answer = command and (replies[command] or commands[command] and commands[command]())
    if answer and bot:now() - answered_at >= gap then
      answered_at = bot:now()
      bot:say(answer)
      bot:count("answers")
    end
  end)
end
