-- `vars.parts` has a letter for each bot: it is Spoiled, kept Waiting, Unread, Flooded, or must Carry on.

---@param bot Bot
return function(bot)
  local parts, over = bot.vars.parts, 0
  local part = parts:sub(bot.id, bot.id)
  local function outlast(others)
    while over < select(2, parts:gsub(others, "")) do
      bot:sleep(0.05)
    end
  end
  bot:on_event("message", function(message)
    over = over + (message.data == "over" and 1 or 0)
  end)
  local is_told = false
  local function tell_outcome(failure)
    if not is_told then
      is_told = true
      print(("bot %d: %s"):format(bot.id, failure and failure.cause .. ": " .. failure.message or "carried on"))
      bot:tell(nil, "over")
    end
  end
  bot:on_event("disconnect", tell_outcome)
  bot:on_event("appear", function() end)
  for name in bot.vars.hear:gmatch("%S+") do
    bot:on(name, function() end)
  end

  -- One after another, so that the relay knows each by its turn.
  if bot.id > 1 then
    bot:expect_event("message", { where = function(message) return message.data == "go" end })
  end
  local ok, failure = pcall(bot.connect, bot)
  bot:tell("bot" .. bot.id + 1, "go")
  if ok then
    ok, failure = pcall(function()
      bot:join({ timeout = part == "W" and 2 or 60 })
      while part == "U" do
        for _ = 1, 32 do
          bot:send_raw(250, ("x"):rep(60000))
        end
        bot:sleep(0)
      end
      if part == "C" then
        outlast("[SWU]")
        bot:say("still here")
        bot:expect_event("chat", { where = function(line) return line.text:find("still here") end })
      elseif part == "F" then
        outlast("[^F]")
      else
        bot:expect_event("death", { timeout = 60 })
      end
    end)
  end
  tell_outcome(failure)
  assert(ok, failure)
  bot:quit()
end
