-- The baker who stands on every map, and the bread that he sells.

local LOOSE = { loose = true }
local TRADE, TALK = 1, 3
local GREETING, GOODBYE = 10, 20
local BREAD, PRICE, STACK = 468, 10, 1

local shop = {
  KEEPER = {
    _type = "GameRolePlayNpcInformations",
    contextualId = -1,
    npcId = 7,
    disposition = { _type = "EntityDispositionInformations", cellId = 215, direction = 3 },
  },
}

---@param client Bot
---@param character DofusCharacter
local function follow_purse(client, character)
  ---@return table
  local function stack()
    return { objectGID = BREAD, objectUID = STACK, quantity = character.loaves }
  end
  local objects = { character.loaves > 0 and stack() or nil }
  client:send("InventoryContentMessage", { objects = objects, kamas = character.kamas }, LOOSE)

  client:on("ExchangeBuyMessage", function(order)
    if order.objectToBuyId ~= BREAD or order.quantity < 1 or order.quantity * PRICE > character.kamas then
      return client:send("ExchangeErrorMessage", {}, LOOSE)
    end
    character.kamas = character.kamas - order.quantity * PRICE
    character.loaves = character.loaves + order.quantity
    client:send("KamasUpdateMessage", { kamasTotal = character.kamas })
    client:send("ObjectAddedMessage", { object = stack() }, LOOSE)
    client:send("ExchangeBuyOkMessage")
  end)
  client:on("ObjectUseMessage", function(use)
    if use.objectUID == STACK and character.loaves > 0 then
      character.loaves = character.loaves - 1
      client:send(character.loaves > 0 and "ObjectQuantityMessage" or "ObjectDeletedMessage", stack(), LOOSE)
    end
  end)
end

---@param client Bot
---@param character DofusCharacter
function shop.serve(client, character)
  follow_purse(client, character)
  client:on("NpcGenericActionRequestMessage", function(request)
    local id = request.npcId
    if id == shop.KEEPER.contextualId and request.npcActionId == TALK then
      client:send("NpcDialogCreationMessage", { mapId = character.map, npcId = id })
      local question = { messageId = GREETING, dialogParams = { character.name }, visibleReplies = { GOODBYE } }
      client:send("NpcDialogQuestionMessage", question)
    elseif id == shop.KEEPER.contextualId and request.npcActionId == TRADE then
      local goods = { { objectGID = BREAD, objectPrice = PRICE } }
      client:send("ExchangeStartOkNpcShopMessage", { npcSellerId = id, objectsInfos = goods }, LOOSE)
    end
  end)
  client:on({ "NpcDialogReplyMessage", "LeaveDialogRequestMessage" }, function()
    client:send("LeaveDialogMessage", {}, LOOSE)
  end)
end

return shop
