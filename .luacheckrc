std = "lua54"
max_line_length = 120
-- A method takes `self` whether or not it needs it.
self = false
