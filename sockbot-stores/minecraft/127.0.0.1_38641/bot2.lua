return { format = 1, data = {
  ["logins"] = 1, } }
