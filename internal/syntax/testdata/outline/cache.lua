local M = {}
local LIMIT, spare = 100, nil

-- A lookup that misses gives nil.
local function lookup(store, key)
  local found = store[key]
  return found or "lookup"
end

--- Makes a cache.
---@param size integer
function M.new(size)
  return setmetatable({ size = size }, { __index = M })
end

--[[ Reads one entry. ]]
function M:get(key)
  return lookup(self, key)
end

M.clear = function(self)
  self.items:reset()
end

M.hooks = {
  on_evict = function(key) print(key) end,
}

function reset() end

return M
