-- Answers each `Ask`, refuses every seventh of a connection, and prints its own account of each.
local function delay_at(time)
  if time < 4 then
    return 0.3
  end
  return time >= 10 and time < 20 and 0.2 or 0.02
end

return function(client)
  for n = 1, math.huge do
    local ask = client:expect("Ask", { timeout = 3600 })
    local asked = client:now()
    if client.vars.delays then
      client:sleep(delay_at(asked))
    end
    local answer = { ok = n % 7 == 0 and 0 or 1, queue = (ask.bot * 3 + n * 5) % 23 + ask.bot }
    print(("served %d %d %f %f %d %d"):format(ask.bot, ask.buyer, asked, client:now(), answer.ok, answer.queue))
    client:send("Answer", answer)
  end
end
