-- Joins any game, walks around where it entered, and chats.
--   --set radius=8       how far it strays
--   --set chat_every=10  seconds between its lines; 0 keeps it silent

---@param bot Bot
return function(bot)
  local radius = bot.vars.radius or 8
  local chat_every = bot.vars.chat_every or 10

  bot:on_event("chat", function(event)
    local speaker = event.text:match("hello from (%S+)")
    if speaker and speaker ~= bot.name then
      bot:count("chats_heard")
    end
  end)

  bot:join()

  if chat_every > 0 then
    local function greet()
      bot:say("hello from " .. bot.name)
      bot:count("chats_sent")
    end
    -- Each bot takes its own moment, so that a swarm does not speak in chorus.
    local first
    first = bot:every(0.5 + math.random() * math.min(chat_every, 4), function()
      bot:off(first)
      greet()
      bot:every(chat_every, greet)
    end)
  end

  while true do
    ---@type boolean, any
    local ok, result = pcall(bot.wander, bot, { radius = radius })
    if ok then
      bot:count(result and "moves" or "moves_blocked")
    elseif result.cause == "dead" then
      bot:respawn()
    elseif result.cause ~= "cancelled" then
      error(result)
    end
    bot:think()
  end
end
