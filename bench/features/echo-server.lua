return function(client)
  client:on("Echo", function(echo) client:send("Echo", echo) end)
end
