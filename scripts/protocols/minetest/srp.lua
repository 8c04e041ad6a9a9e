-- The client's half of SRP-6a with SHA-256 and the 2048-bit group of RFC 5054, as Minetest uses it.
local crypto = require("sockbot.crypto")
local modpow, modmul = crypto.modpow, crypto.modmul

local G = "\2"
local N = crypto.unhex(
  "AC6BDB41324A9A9BF166DE5E1389582FAF72B6651987EE07FC3192943DB56050A37329CBB4A099ED8193E0757767A13DD52312AB"
    .. "4B03310DCD7F48A9DA04FD50E8083969EDB767B0CF6095179A163AB3661A05FBD5FAAAE82918A9962F0B93B855F97993EC975EEA"
    .. "A80D740ADBF4FF747359D041D5C33EA71D281E446B14773BCA97B43A23FB801676BD207A436C6481F1D2B9078717461A5B9D32E6"
    .. "88F87748544523B524B0D57D5EA77A2775D2ECFA032CFBDBF52FB3786160279004E57AE6AF874E7303CE53299CCC041C7BC308D8"
    .. "2A5698F3A8D0C38271AE35F8E9DBFBB694B5C803D89F7AE435DE236D525F54759B65E372FCD68EF20FA7111F9E4AFF73"
)

local function hash(...)
  return crypto.hash("sha256", table.concat({ ... }))
end

local function padded(number)
  return ("\0"):rep(#N - #number) .. number
end

local function xor(left, right)
  return (left:gsub("().", function(at)
    return string.char(left:byte(at) ~ right:byte(at))
  end))
end

local function private_key(name, password, salt)
  return hash(salt, hash(name:lower(), ":", password))
end

local srp = {}

-- Gives a salt and the verifier that a server keeps for a new account.
function srp.register(name, password)
  local salt = crypto.random(16)
  return salt, modpow(G, private_key(name, password, salt), N)
end

-- Gives the client's public value, and a function that makes its proof of the server's salt and public value.
function srp.begin(name, password)
  local a = crypto.random(32)
  local A = modpow(G, a, N)
  return A, function(salt, B)
    assert(modmul(B, 1, N) ~= "", "the server's SRP value is zero")
    local x, k, u = private_key(name, password, salt), hash(N, padded(G)), hash(padded(A), padded(B))
    local base = crypto.modsub(B, modmul(k, modpow(G, x, N), N), N)
    local shared = modmul(modpow(base, a, N), modpow(modpow(base, u, N), x, N), N)
    return hash(xor(hash(N), hash(G)), hash(name), salt, A, B, hash(shared))
  end
end

return srp
