-- Shares 10,000 actions a second with the others.
return function(bot)
  bot:at_rate("act", 10000, function() bot:count("done") end)
end
