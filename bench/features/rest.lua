-- Does nothing, to show the gaps that a timer has by itself.
return function(bot)
  bot:sleep(60)
end
