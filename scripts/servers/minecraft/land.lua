-- The practice world's blocks: level grass over stone, with three oaks in each of nine chunks.
local land = {}

local LOWEST, HIGHEST = 48, 79
local SURFACE = 63
local TRUNKS = { { x = 3, z = 3 }, { x = 3, z = 13 }, { x = 13, z = 13 } }
local TRUNK_TOP = SURFACE + 4
local PALETTE = { "air", "bedrock", "stone", "dirt", "grass_block", "oak_log", "oak_leaves" }
local SECTION = 4096
-- The protocol numbers of the releases that changed how chunks and dimensions are sent.
local V1_9, V1_14, V1_16, V1_16_2, V1_17 = 107, 477, 735, 751, 755
local V1_18, V1_19, V1_20_5, V1_21_5, V26_1 = 757, 759, 766, 770, 775
local DIMENSION = "minecraft:overworld"
local REGISTRY = "minecraft:dimension_type"
local LOOSE = { loose = true }

---Every chunk is the same, so its bytes are made once.
---@type string?
local chunk_bytes

---The block that a place has before anyone changes it.
---@param x integer
---@param y integer
---@param z integer
---@return string
function land.block(x, y, z)
  if y < LOWEST then
    return "air"
  elseif y <= SURFACE then
    return y == LOWEST and "bedrock" or y == SURFACE and "grass_block" or y >= SURFACE - 2 and "dirt" or "stone"
  end
  for _, trunk in ipairs(TRUNKS) do
    local aside = math.max(math.abs(x % 16 - trunk.x), math.abs(z % 16 - trunk.z))
    if aside == 0 and y <= TRUNK_TOP then
      return "oak_log"
    elseif aside <= 1 and (y == TRUNK_TOP or y == TRUNK_TOP + 1) then
      return "oak_leaves"
    end
  end
  return "air"
end

---The number by which this version's packets name something.
---@param client Bot
---@param kind "block"|"item"|"entity"
---@param name string
---@return integer
function land.id_of(client, kind, name)
  return math.tointeger(tonumber(client:call("id_of", kind, name))) or 0
end

---@param value integer
---@return string
local function varint(value)
  return value < 128 and string.char(value) or string.char(value & 127 | 128) .. varint(value >> 7)
end

---@param bottom integer
---@param index integer
---@return string
local function block_in_section(bottom, index)
  return land.block(index & 15, bottom + (index >> 8), index >> 4 & 15)
end

---Two bytes a block, as 1.8 has them.
---@param client Bot
---@param bottom integer
---@return string
local function plain_section(client, bottom)
  local packed, blocks = {}, {}
  for _, name in ipairs(PALETTE) do
    packed[name] = ("<I2"):pack(land.id_of(client, "block", name))
  end
  for index = 0, SECTION - 1 do
    blocks[index + 1] = packed[block_in_section(bottom, index)]
  end
  return table.concat(blocks)
end

---A palette, and four bits a block.
---@param client Bot
---@param bottom integer
---@return string
local function paletted_section(client, bottom)
  local number = client.protocol.number
  local places, palette, words, solid = {}, {}, {}, 0
  for place, name in ipairs(PALETTE) do
    places[name] = place - 1
    palette[place] = varint(land.id_of(client, "block", name))
  end
  for first = 0, SECTION - 1, 16 do
    local word = 0
    for offset = 0, 15 do
      local place = places[block_in_section(bottom, first + offset)]
      word = word | place << 4 * offset
      solid = solid + math.min(place, 1)
    end
    table.insert(words, (">i8"):pack(word))
  end
  local counts = (number >= V1_14 and (">I2"):pack(solid) or "") .. (number >= V26_1 and "\0\0" or "")
  local length = number < V1_21_5 and varint(#words) or ""
  local light = number < V1_14 and ("\255"):rep(SECTION) or ""
  local one_biome = number >= V1_21_5 and "\0\0" or number >= V1_18 and "\0\0\0" or ""
  local blocks = "\4" .. varint(#palette) .. table.concat(palette) .. length .. table.concat(words)
  return counts .. blocks .. light .. one_biome
end

---@param client Bot
---@return string
local function encode_chunk(client)
  local number = client.protocol.number
  local sections = {}
  -- From 1.18 empty sections cannot be left out.
  for bottom = number >= V1_18 and 0 or LOWEST, HIGHEST, 16 do
    table.insert(sections, (number >= V1_9 and paletted_section or plain_section)(client, bottom))
  end
  local light = number < V1_9 and ("\255"):rep(#sections * SECTION) or ""
  return table.concat(sections) .. light .. (number < V1_14 and ("\1"):rep(256) or "")
end

---@param fields table
---@return table
local function compound(fields)
  return { type = "compound", name = "", value = fields }
end

local DIMENSION_TYPE = compound {
  min_y = { type = "int", value = 0 },
  height = { type = "int", value = HIGHEST + 1 },
  ultrawarm = { type = "byte", value = 0 },
}
local ENTRY = { name = { type = "string", value = DIMENSION }, element = DIMENSION_TYPE }
local REGISTRIES = compound {
  [REGISTRY] = compound { value = { type = "list", value = { type = "compound", value = { ENTRY } } } },
}

---Tells a client that is being configured how high the world is.
---@param client Bot
function land.configure(client)
  local entries = { { key = DIMENSION, value = DIMENSION_TYPE } }
  local is_single = client.protocol.number >= V1_20_5
  client:send("registry_data", is_single and { id = REGISTRY, entries = entries } or { codec = REGISTRIES }, LOOSE)
end

---Adds the same to the fields of `login`, for the releases that have it there.
---@param client Bot
---@param login table
function land.describe(client, login)
  local number = client.protocol.number
  login.levelType = "flat"
  login.dimensionCodec = REGISTRIES
  if number >= V1_16 and number < V1_19 then
    login.dimension = number >= V1_16_2 and DIMENSION_TYPE or DIMENSION
  end
end

---@param client Bot
function land.send(client)
  local number = client.protocol.number
  local mask = 3 << LOWEST // 16
  chunk_bytes = chunk_bytes or encode_chunk(client)
  local chunk = {
    groundUp = true,
    bitMap = number >= V1_17 and { mask } or mask,
    heightmaps = number >= V1_21_5 and {} or compound {},
    chunkData = chunk_bytes,
  }
  for x = -1, 1 do
    for z = -1, 1 do
      chunk.x, chunk.z = x, z
      client:send("map_chunk", chunk, LOOSE)
    end
  end
end

return land
