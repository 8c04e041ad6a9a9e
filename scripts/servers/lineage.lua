-- A practice Lineage server for bots, in any version: L1J's login and limits, and a village to hunt and shop in.
-- A real game client cannot play on it. An account is made at its first login, and lasts until the server stops.
--   --set max_players=N      leave logins beyond this many unanswered, as L1J does
--   --set language=5         3 Big5 (the default), 5 GBK, 0 UTF-8
--   --set auto_create=false  refuse accounts that do not exist yet
--   --set check_speed=true   drop players who keep stepping too fast

local hunting = require("lineage.hunting")
local login = require("lineage.login")
local village = require("lineage.village")

---@param client Bot
return function(client)
  local me = login.run(client)
  village.enter(client, me)
  hunting.begin(client, me)
end
