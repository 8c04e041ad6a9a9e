-- A bot's further connections and HTTP requests, with the checks that a session's requests share.
-- docs/web.md describes them.

---@type table<string, any>, table<string, any>
local native, api = ...
local need, options = api.need, api.options

---@class Bot
local Bot = api.Bot

---@class HttpRequest
---@field url string
---@field method string?
---@field headers table<string, string|number>?
---@field body string?
---@field json table?
---@field timeout number?
---@field name string? of its timing
---@field raise boolean? whether a status of 400 or more is an error

---@class HttpAnswer
---@field status integer
---@field headers table<string, string>
---@field body string
---@field json any

local REQUEST = {
  method = "string",
  url = "string",
  headers = "table",
  body = "string",
  json = "table",
  timeout = "number",
  name = "string",
  raise = "boolean",
}

---A copy of the request that is checked, and has its defaults.
---@param given any
---@param owner string
---@param raise boolean
---@return HttpRequest
function api.http_request(given, owner, raise)
  local usage = owner .. ":http{method, url, headers, body or json, timeout, name, raise}"
  local request = { raise = raise }
  for key, value in pairs(options(given, REQUEST, usage)) do
    request[key] = value
  end
  need(request.url, "string", usage)
  request.method = request.method or (request.body or request.json) and "POST" or "GET"
  return request
end

---@param given HttpRequest
---@return HttpAnswer
function Bot:http(given)
  local answer = {}
  api.await(native.http(api.id_of(self), api.http_request(given, "bot", false), answer))
  return answer
end

---@param name string? of one of the protocol's `[connections]`
---@return Bot connection
function Bot:connection(name)
  local key = api.must(native.connection(api.id_of(self), name and need(name, "string", "bot:connection(name)")))
  return setmetatable({ key, send = Bot.send }, {
    __index = function(_, field)
      if field == "address" then
        return api.must(native.address(key))
      end
      return Bot[field] or self[field]
    end,
  })
end
