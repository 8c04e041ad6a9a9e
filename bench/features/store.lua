-- Changes one of `--set size` rows of its store ten times a second.
return function(bot)
  bot.store.rows = bot.store.rows or {}
  local rows = bot.store.rows
  for id = #rows + 1, bot.vars.size do
    rows[id] = { id = id, name = "row " .. id, count = 0 }
  end
  while true do
    local row = rows[math.random(#rows)]
    row.count = row.count + 1
    bot:count("done")
    bot:sleep(0.1)
  end
end
