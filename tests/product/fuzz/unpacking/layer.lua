-- A datagram's first byte picks the format of the rest. Its frame says whether that survived being compressed again.
local compress = require("sockbot.compress")
local FORMATS = { "deflate", "gzip", "lz4", "lz4-block", "zlib", "zstd" }

return function(layer)
  return {
    receive = function(datagram)
      local format = FORMATS[datagram:byte() % #FORMATS + 1]
      local plain, taken = compress.decompress(format, datagram:sub(2), 4096)
      local _, again = pcall(compress.decompress, format, compress.compress(format, plain))
      layer:deliver(again == plain and #plain <= 4096 and taken < #datagram and "\1" or "\0")
    end,
    write = error,
  }
end
