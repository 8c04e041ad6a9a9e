-- The Dofus practice server, on which each player is put into an endless fight with eight monsters that do nothing.

local LOOSE = { loose = true }
---Each monster stands somewhere in a band of 35 cells, anew at each turn.
local BANDS = { 35, 70, 105, 140, 385, 420, 455, 490 }
local AP, MP = 12, 6
local START = 300
local CAST_SEQUENCE, MOVE_SEQUENCE = 1, 5
local AP_USED, MP_USED = 102, 129

---@param id integer
---@param cell integer
---@return table
local function fighter(id, cell)
  return {
    _type = "GameFightFighterInformations",
    contextualId = id,
    disposition = { _type = "EntityDispositionInformations", cellId = cell },
    teamId = id < 0 and 1 or 0,
    alive = true,
    stats = { lifePoints = 50, actionPoints = AP, maxActionPoints = AP, movementPoints = MP, maxMovementPoints = MP },
  }
end

---@param client Bot
---@param own integer
local function fight(client, own)
  local function send(name, fields) client:send(name, fields, LOOSE) end
  local function begin_turn()
    local fighters = { fighter(own, START) }
    for monster, first_cell in ipairs(BANDS) do
      table.insert(fighters, fighter(-monster, first_cell + math.random(0, 34)))
    end
    send("GameFightSynchronizeMessage", { fighters = fighters })
    send("GameFightTurnStartMessage", { id = own })
  end
  local function end_sequence(kind, action, points)
    send("GameActionFightPointsVariationMessage", { actionId = action, targetId = own, delta = -points })
    send("SequenceEndMessage", { authorId = own, sequenceType = kind })
  end
  client:on("GameMapMovementRequestMessage", function(move)
    send("GameMapMovementMessage", { actorId = own, keyMovements = move.keyMovements })
    end_sequence(MOVE_SEQUENCE, MP_USED, MP)
  end)
  client:on("GameActionFightCastRequestMessage", function()
    send("GameActionFightSpellCastMessage", { sourceId = own })
    end_sequence(CAST_SEQUENCE, AP_USED, 3)
  end)
  client:on("GameFightTurnFinishMessage", function()
    send("GameFightTurnEndMessage", { id = own })
    begin_turn()
  end)
  local spells = {}
  for id = 1, 100 do spells[id] = { spellId = id, spellLevel = 1 } end
  send("SpellListMessage", { spells = spells })
  send("GameContextCreateMessage", { context = 2 })
  send("GameFightStartMessage", {})
  begin_turn()
end

---@param client Bot
---@param character DofusCharacter
local function enter(client, character)
  client:send("CurrentMapMessage", { mapId = 1 }, LOOSE)
  local disposition = fighter(character.id, START).disposition
  local actor = { _type = "GameRolePlayActorInformations", contextualId = character.id, disposition = disposition }
  client:send("MapComplementaryInformationsDataMessage", { mapId = 1, actors = { actor } }, LOOSE)
  client:sleep(0.1)
  fight(client, character.id)
end

-- The fight takes the place of the practice server's world.
rawset(require "dofus.world", "enter", enter)

return { main = require "dofus.login", game = require "dofus.game" }
