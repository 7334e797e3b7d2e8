-- Shows an explanation or a query from the server, in one read-only split that `q` closes.

local M = {}

local window

function M.show(shown)
  local buffer = vim.api.nvim_create_buf(false, true)
  vim.api.nvim_buf_set_lines(buffer, 0, -1, false, vim.split(vim.trim(shown.text), '\n'))
  vim.bo[buffer].bufhidden = 'wipe'
  vim.bo[buffer].modifiable = false
  -- The text quotes the user's code, which must not be able to set options.
  vim.bo[buffer].modeline = false
  vim.bo[buffer].filetype = shown.language
  vim.keymap.set('n', 'q', '<Cmd>close<CR>', { buffer = buffer, nowait = true })

  local showing = window and vim.api.nvim_win_is_valid(window) and vim.api.nvim_win_get_buf(window)
  if showing and vim.b[showing].provekit_text then
    vim.api.nvim_win_set_buf(window, buffer)
  else
    window = vim.api.nvim_open_win(buffer, true, { split = 'below' })
  end
  vim.b[buffer].provekit_text = true
  vim.api.nvim_buf_set_name(buffer, ('provekit://%d/%s'):format(buffer, shown.name))
end

return M
