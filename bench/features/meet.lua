-- Meets all the others ten times a second.
return function(bot)
  while true do
    bot:meet("round")
    bot:count("done")
    bot:sleep(0.1)
  end
end
