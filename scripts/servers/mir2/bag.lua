-- Gold and potions: picking up, drinking and buying. As on Crystal, most refusals are silent.

local world = require "mir2.world"

local SLOTS, STARTING_POTIONS, HEALING = 46, 2, 10
local INVENTORY, GOODS_ID, HEALTH_STAT = 1, 1, 12
local PAGES = {
  ["[@MAIN]"] = { "The hens bite. You will want {potions/Red}.", "<Buy/@BUY> <Goodbye/@exit>" },
  ["[@BUY]"] = { "This is all I have." },
}

local bag = {
  POTION = {
    Index = 1, Name = "HealthPotion", Type = 13, StackSize = 5, Price = 10, RequiredClass = 31, RequiredGender = 3,
    Stats = { Values = { { Key = HEALTH_STAT, Value = HEALING } } },
  },
}

---@param count integer
---@return table
local function potions(count)
  return { UniqueID = world.new_id(), ItemIndex = bag.POTION.Index, Count = count }
end

---@return (table|false)[]
function bag.new()
  ---@type (table|false)[]
  local slots = { potions(STARTING_POTIONS) }
  for slot = 2, SLOTS do
    slots[slot] = false
  end
  return slots
end

---@param me Mir2Object
function bag.pick_up(me)
  local heap = world.find_at(me.Location, function(object)
    return object.packet == "ObjectGold"
  end)
  if heap and not me.Dead then
    me.Gold = me.Gold + heap.Gold
    world.tell(me, "GainedGold", heap)
    world.remove(heap)
  end
end

---@param me Mir2Object
---@param request table
function bag.use(me, request)
  local is_used = false
  for slot, stack in ipairs(me.Inventory) do
    if stack and stack.UniqueID == request.UniqueID and not me.Dead then
      is_used = true
      stack.Count = stack.Count - 1
      me.HP = math.min(me.HP + HEALING, me.max_health)
      me.Inventory[slot] = stack.Count > 0 and stack
      world.tell(me, "HealthChanged", me)
    end
  end
  world.tell(me, "UseItem", { UniqueID = request.UniqueID, Success = is_used, Grid = INVENTORY })
end

---@param me Mir2Object
---@param request table
function bag.talk(me, request)
  local key = request.Key:upper()
  local object = me.near[request.ObjectID]
  if object and object.packet == "ObjectNPC" and PAGES[key] then
    me.shop = key == "[@BUY]" and object or nil
    world.tell(me, "NPCResponse", { Page = PAGES[key] })
    if me.shop then
      local goods = { UniqueID = GOODS_ID, ItemIndex = bag.POTION.Index, Count = 1, IsShopItem = true }
      world.tell(me, "NPCGoods", { List = { goods }, Rate = 1 })
    end
  end
end

---Tops up the stacks there are, and puts the rest in the first free slot.
---@param slots (table|false)[]
---@param new table
local function stow(slots, new)
  for _, stack in ipairs(slots) do
    if stack then
      local moved = math.min(new.Count, bag.POTION.StackSize - stack.Count)
      stack.Count = stack.Count + moved
      new.Count = new.Count - moved
    end
  end
  for slot, stack in ipairs(slots) do
    if not stack and new.Count > 0 then
      slots[slot] = new
      return
    end
  end
end

---@param me Mir2Object
---@param request table
function bag.buy(me, request)
  local count, cost = request.Count, request.Count * bag.POTION.Price
  local is_on_sale = me.shop and me.near[me.shop.ObjectID] and request.ItemIndex == GOODS_ID
  if is_on_sale and count >= 1 and count <= bag.POTION.StackSize and cost <= me.Gold and not me.Inventory[SLOTS] then
    local bought = potions(count)
    me.Gold = me.Gold - cost
    world.tell(me, "LoseGold", { Gold = cost })
    world.tell(me, "GainedItem", { Item = bought })
    stow(me.Inventory, bought)
  end
end

return bag
