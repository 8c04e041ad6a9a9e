-- The `bot` methods for what a player reads on the screen.

---@type table<string, any>, table<string, any>
local native, api = ...
local must, need, id_of = api.must, api.need, api.id_of

---@class Bot
local Bot = api.Bot

---@class ListedPlayer
---@field name string
---@field uuid string
---@field display_name string as the list shows it
---@field ping integer in milliseconds
---@field game_mode "survival"|"creative"|"adventure"|"spectator"
---@field team string?

---@class ScoreLine
---@field text string
---@field score integer
---@field score_text string the score, or what the server shows in its place

---@class Scoreboard
---@field title string
---@field lines ScoreLine[] from top to bottom

---@class BossBar
---@field title string
---@field progress number from 0 to 1
---@field color string

---@class DialogInput
---@field key string
---@field label string
---@field kind "text"|"boolean"|"option"|"number"
---@field value string|boolean|number what it holds at first
---@field options string[]

---@class Dialog
---@field title string
---@field text string
---@field inputs DialogInput[]
---@field buttons string[]

---@return ListedPlayer[]
function Bot:players()
  return must(native.players(id_of(self)))
end

---@return Scoreboard?
function Bot:scoreboard()
  return must(native.scoreboard(id_of(self)))
end

---@return BossBar[]
function Bot:boss_bars()
  return must(native.boss_bars(id_of(self)))
end

---@return Dialog?
function Bot:dialog()
  return must(native.dialog(id_of(self)))
end

---@param values table<string, string|boolean|number>? by the keys of the inputs
---@param button string? its label; by default the first
function Bot:answer_dialog(values, button)
  local id, usage = id_of(self), "bot:answer_dialog(values, button)"
  must(native.answer_dialog(id, need(values or {}, "table", usage), button and need(button, "string", usage) or nil))
end

---@param component string|table|nil a packet's field, JSON, or a table of the same shape
---@return string
function Bot:text(component)
  return must(native.text(id_of(self), component))
end
