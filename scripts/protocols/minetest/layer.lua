-- Minetest's reliable UDP: three channels, each with its own numbers, and messages that are split over datagrams.
-- All that this end sends goes reliably, on channel 0.
local MAGIC = 0x4f457403
local CONTROL, WHOLE, SPLIT, RELIABLE = 0, 1, 2, 3
local ACK, SET_PEER_ID, PING, DISCONNECT = 0, 1, 2, 3
local FIRST_NUMBER = 65500
local SERVER_ID, FIRST_CLIENT_ID = 1, 2
---With its headers, a part fits the 512 bytes that the game keeps to.
local PART_SIZE = 495
local RESEND_AFTER, MOST_TRIES, PING_EVERY = 0.5, 20, 5
---Bounds on what the other end can make this one hold: datagrams that came early, their size, and a split message.
local WINDOW, LONGEST_DATAGRAM, LONGEST_MESSAGE = 1024, 1500, 16 << 20

return function(layer)
  local own_id = layer.side == "server" and SERVER_ID or 0
  local next_number, next_split, unacknowledged = FIRST_NUMBER, FIRST_NUMBER, {}
  local channels, splits = {}, {}

  local function transmit(channel, packet)
    layer:transmit(string.pack(">I4I2B", MAGIC, own_id, channel) .. packet)
  end

  local function try(number, packet, tries)
    assert(tries <= MOST_TRIES, "the other side has stopped acknowledging")
    transmit(0, packet)
    layer:after(RESEND_AFTER, function()
      if unacknowledged[number] then
        try(number, packet, tries + 1)
      end
    end)
  end

  local function send_reliably(packet)
    unacknowledged[next_number] = true
    try(next_number, string.pack(">BI2", RELIABLE, next_number) .. packet, 1)
    next_number = (next_number + 1) & 0xffff
  end

  local function write(frame)
    if #frame <= PART_SIZE then
      return send_reliably(string.char(WHOLE) .. frame)
    end
    local count = (#frame + PART_SIZE - 1) // PART_SIZE
    for index = 0, count - 1 do
      local part = frame:sub(index * PART_SIZE + 1, (index + 1) * PART_SIZE)
      send_reliably(string.pack(">BI2I2I2", SPLIT, next_split, count, index) .. part)
    end
    next_split = (next_split + 1) & 0xffff
  end

  local function control(packet)
    local kind = packet:byte(2)
    if kind == ACK then
      unacknowledged[string.unpack(">I2", packet, 3)] = nil
    elseif kind == SET_PEER_ID then
      own_id = string.unpack(">I2", packet, 3)
    elseif kind == DISCONNECT then
      layer:closed()
    end
  end

  -- A lane has one unfinished message. The next one takes its place, since an unreliable part may never come.
  local function add_part(lane, packet)
    local number, count, index, start = string.unpack(">xI2I2I2", packet)
    if not splits[lane] or splits[lane].number ~= number then
      splits[lane] = { number = number, count = count, have = 0, size = 0 }
    end
    local message = splits[lane]
    if index < message.count and not message[index + 1] then
      message[index + 1] = packet:sub(start)
      message.have = message.have + 1
      message.size = message.size + #packet
      assert(message.size <= LONGEST_MESSAGE, "a split message is too long")
    end
    if message.have == message.count then
      splits[lane] = nil
      layer:deliver(table.concat(message))
    end
  end

  local function handle(lane, packet)
    local kind = packet:byte()
    if kind == CONTROL then
      control(packet)
    elseif kind == WHOLE then
      layer:deliver(packet:sub(2))
    elseif kind == SPLIT then
      add_part(lane, packet)
    end
  end

  local function put_in_order(channel, number, packet)
    channels[channel] = channels[channel] or { expected = FIRST_NUMBER }
    local held = channels[channel]
    local ahead = (number - held.expected) & 0xffff
    if ahead < WINDOW then
      held[number] = packet
    elseif ahead < 0x8000 then
      return -- It is too early to be kept. Without an acknowledgement it will come again.
    end
    transmit(channel, string.pack(">BBI2", CONTROL, ACK, number))
    while held[held.expected] do
      local due = held[held.expected]
      held[held.expected] = nil
      held.expected = (held.expected + 1) & 0xffff
      handle("reliable " .. channel, due)
    end
  end

  local function receive(datagram)
    local is_sized = #datagram >= 8 and #datagram <= LONGEST_DATAGRAM
    if not is_sized or string.unpack(">I4", datagram) ~= MAGIC or datagram:byte(7) > 2 then
      return
    end
    local channel, kind = datagram:byte(7, 8)
    if kind == RELIABLE then
      put_in_order(channel, string.unpack(">I2", datagram, 9), datagram:sub(11))
    else
      handle(channel, datagram:sub(8))
    end
  end

  local function ping()
    send_reliably(string.char(CONTROL, PING))
    layer:after(PING_EVERY, ping)
  end

  layer:after(PING_EVERY, ping)
  if layer.side == "server" then
    send_reliably(string.pack(">BBI2", CONTROL, SET_PEER_ID, FIRST_CLIENT_ID))
  end
  return {
    receive = receive,
    write = write,
    close = function()
      transmit(0, string.char(CONTROL, DISCONNECT))
    end,
  }
end
