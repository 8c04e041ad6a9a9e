-- Measures how long the other bots of its thread keep a timer of 1 ms waiting.
return function(bot)
  local last = bot:now()
  while true do
    bot:sleep(0.001)
    local now = bot:now()
    bot:record("gap", now - last)
    last = now
  end
end
