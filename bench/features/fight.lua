-- Plays a Dofus fight by the tactic, with `--set size` spells. All but the last are out of range.
return function(bot)
  bot:join()
  local spells = {}
  for id = 1, bot.vars.size do spells[id] = { id = id, ap = 3, min_range = 40, range = 50 } end
  spells[#spells] = { id = #spells, ap = 3, range = 6 }
  bot:tactic(spells, { keep_away = 4 })
  while true do
    if bot:fight() and bot:await_turn() then
      bot:play_turn()
      bot:count("done")
    else
      bot:sleep(0.1)
    end
  end
end
