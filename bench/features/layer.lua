-- The least that a layer can do: a length before each frame.
return function(layer)
  return {
    read = function(input) layer:deliver(input:bytes((string.unpack(">I2", input:bytes(2))))) end,
    write = function(frame) layer:transmit(string.pack(">s2", frame)) end,
  }
end
