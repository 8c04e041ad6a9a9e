-- Joins a Minecraft server whose plugin wants /register or /login, by chat or by dialog, with the account's password.
-- Run it by itself, or call `require("login")(bot)` in place of `bot:join()`: it returns once the bot is logged in.
--   --set patience=7          the seconds to wait for the plugin's question, and then for its verdict
--   --set accepted=WORDS      how the plugin says that all is well, if not in English
--   --set refused=WORDS       how it says that the password is wrong
-- A plugin that wants an e-mail address is given the account's `email` column.

local LOOK_EVERY = 0.05
-- A question that comes this soon after an answer may have crossed it on the way.
local CROSSING = 2
local MAX_EARLY_LINES = 50

local ACCEPTED = {
  "successful login",
  "successfully registered",
  "successfully logged",
  "successfully authenticated",
  "logged in successfully",
  "registered successfully",
  "login successful",
  "already logged in",
  "logged-in due to session",
  "you are now authenticated",
}

---@class Refusal
---@field words string in lower case
---@field cause string
---@field advice string?

---@type Refusal[]
local REFUSALS = {
  { words = "wrong password", cause = "wrong_password" },
  { words = "incorrect password", cause = "wrong_password" },
  { words = "password is incorrect", cause = "wrong_password" },
  {
    words = "maximum number of registrations",
    cause = "creation_refused",
    advice = "set maxRegPerIp to 0 in AuthMe's config.yml",
  },
  { words = "registration is disabled", cause = "creation_refused" },
  { words = "password isn't safe", cause = "creation_refused" },
  { words = "password is too short", cause = "creation_refused" },
  { words = "password contains illegal", cause = "creation_refused" },
  { words = "your name as password", cause = "creation_refused" },
  { words = "solve a captcha", cause = "login_refused" },
  { words = "two-factor authentication code", cause = "login_refused" },
}

---@param cause string
---@param message string
local function fail(cause, message)
  error({ cause = cause, message = message })
end

---@param line string in lower case
---@param words any
---@return boolean
local function holds(line, words)
  return words ~= nil and line:find(tostring(words):lower(), 1, true) ~= nil
end

---@class Login
---@field bot Bot
---@field patience number
---@field since number when the bot joined, or last answered
---@field sent table<string, boolean> the commands and dialogs answered on this server; none is answered twice
---@field is_accepted boolean
---@field asked_again string? the question, if it came again after the answer
local Login = {}
Login.__index = Login

---@param column "password"|"email"
---@return string
function Login:account(column)
  local value = self.bot.account[column]
  if not value or value == "" then
    local how = column == "password" and "set SOCKBOT_PASSWORD, or give" or "give"
    fail("bad_script", ("the server asks for the %s: %s --accounts a file with that column"):format(column, how))
  end
  return value
end

---@param what string
function Login:answered(what)
  self.sent[what] = true
  self.since = self.bot:now()
  self.is_accepted = false
  self.asked_again = nil
end

---The arguments that a question such as "/register <password> <email>" asks for.
---@param usage string what follows the command's name
---@return string
function Login:registration(usage)
  local arguments = {}
  for name in usage:gmatch("[<%[(](.-)[>%])]") do
    if #arguments < 2 then
      arguments[#arguments + 1] = self:account(holds(name, "mail") and "email" or "password")
    end
  end
  if #arguments == 0 then
    arguments = { self:account("password"), self:account("password") }
  end
  return table.concat(arguments, " ")
end

---@param text string
function Login:hear_question(text)
  local line = text:lower()
  local usage = line:match("/register%f[%W](.*)") or line:match("/reg%f[%W](.*)")
  local offers_login = line:find("/login%f[%W]") or line:find("/l%f[%W]")
  if not usage and not offers_login then
    return
  end
  -- Of a question that offers both, the harmless one is tried first.
  local command = (offers_login and not (usage and self.sent.login)) and "login" or "register"
  if self.sent[command] then
    if not self.is_accepted and self.bot:now() - self.since > CROSSING then
      self.asked_again = text
    end
    return
  end
  if self:account("password"):find("%s") then
    fail("script", "a password that is given in a command cannot hold a space")
  end
  self:answered(command)
  local arguments = command == "login" and self:account("password") or self:registration(usage or "")
  self.bot:say("/" .. command .. " " .. arguments)
end

---@param text string
function Login:hear(text)
  local line = text:lower()
  local vars = self.bot.vars
  if next(self.sent) and not self.is_accepted then
    for _, refusal in ipairs(REFUSALS) do
      if holds(line, refusal.words) then
        fail(refusal.cause, "the server says: " .. text .. (refusal.advice and "; " .. refusal.advice or ""))
      end
    end
    if holds(line, vars.refused) then
      fail("wrong_password", "the server says: " .. text)
    end
  end
  self.is_accepted = self.is_accepted or holds(line, vars.accepted)
  for _, words in ipairs(ACCEPTED) do
    self.is_accepted = self.is_accepted or holds(line, words)
  end
  self:hear_question(text)
end

---@param dialog Dialog
function Login:fill_in(dialog)
  local columns = {}
  local wants_password = false
  for _, input in ipairs(dialog.inputs) do
    local name = (input.key .. " " .. input.label):lower()
    if input.kind == "text" and holds(name, "mail") then
      columns[input.key] = self.bot.account.email and "email" or nil
    elseif input.kind == "text" and (holds(name, "pass") or holds(name, "pwd")) then
      columns[input.key] = "password"
      wants_password = true
    elseif input.kind == "text" and (holds(name, "confirm") or holds(name, "repeat")) then
      columns[input.key] = "password"
    end
  end
  if not wants_password then
    return
  end
  local name = "dialog " .. dialog.title
  if self.sent[name] and self:is_open() and not self.is_accepted then
    self:hear(dialog.text)
    fail("login_refused", ("the server shows its dialog again: %s: %s"):format(dialog.title, dialog.text))
  end
  local values = {}
  for key, column in pairs(columns) do
    values[key] = self:account(column)
  end
  self:answered(name)
  self.bot:answer_dialog(values)
end

---Whether the plugin can still be asking. Later lines that name its commands are players' talk.
---@return boolean
function Login:is_open()
  return self.bot:now() - self.since < self.patience
end

---@param event { text: string, sender: string?, kind: string }
function Login:on_line(event)
  if self:is_open() and not event.sender and not event.text:find("^<.-> ") then
    self:hear(event.text)
  end
end

---@param bot Bot
return function(bot)
  local login = setmetatable({ bot = bot, patience = bot.vars.patience or 7, sent = {}, is_accepted = false }, Login)
  login.since = bot:now()
  local has_joined = false
  -- A plugin may ask before the bot has been placed, when it cannot speak yet.
  local early_lines = {}
  bot:on_event("joined", function()
    -- Each server of a network may ask again.
    if has_joined then
      login.sent = {}
    end
    has_joined = true
    login.since = bot:now()
    while early_lines[1] do
      login:on_line(table.remove(early_lines, 1))
    end
  end)
  local function on_line(event)
    if has_joined then
      login:on_line(event)
    elseif #early_lines < MAX_EARLY_LINES then
      early_lines[#early_lines + 1] = event
    end
  end
  bot:on_event("chat", on_line)
  bot:on_event("title", on_line)
  bot:on_event("action_bar", on_line)
  bot:on_event("dialog", function(dialog)
    login:fill_in(dialog)
  end)

  bot:join()
  while login:is_open() and not login.is_accepted do
    bot:sleep(LOOK_EVERY)
  end
  if login.asked_again and not login.is_accepted then
    fail("login_refused", "the server goes on asking: " .. login.asked_again)
  end
  bot:count(login.is_accepted and "logins_confirmed" or next(login.sent) and "logins_unconfirmed" or "logins_unasked")
end
