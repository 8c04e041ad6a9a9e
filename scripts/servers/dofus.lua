-- A practice Dofus login server, and a game server on a second port, for either version. Its maps hold only a
-- shopkeeper and it sends no spells, so a real game client cannot play on it.
-- Any login is an account, except that one starting with "banned" is banned.
--   --set password=TEXT   every account's password; "practice" by default
--   --set max_players=N   the game server is full at this many
--   --set host=HOST       the address that bots are sent on to, when it listens on 0.0.0.0
--   --game credentials=S  the scheme that it expects, as for bots

return { main = require "dofus.login", game = require "dofus.game" }
