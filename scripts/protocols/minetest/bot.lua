-- Joins a Minetest server, counts the items that it defines, and hears its own line in the chat.
---@param bot Bot
return function(bot)
  bot:join()
  local line = ("I know %d items"):format(#bot:call("item_names"))
  bot:say(line)
  local heard = bot:expect_event("chat", {
    where = function(event)
      return event.text:find(bot.name .. "> " .. line, 1, true)
    end,
  })
  print(heard.text)
end
