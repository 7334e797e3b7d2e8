local M = {}

--- A short summary of a buffer for the status line, such as "ProveKit ✗1 ✓3".
---@param buffer? integer
---@return string
function M.statusline(buffer)
  return require('provekit.status').line(buffer or vim.api.nvim_get_current_buf())
end

return M
