-- The latest status of each file, shown as signs and lenses.

local M = {}

local namespace = vim.api.nvim_create_namespace('provekit')

local MARKS = {
  violated = { text = '✗', group = 'ProveKitViolated', link = 'DiagnosticError' },
  proven = { text = '✓', group = 'ProveKitProven', link = 'DiagnosticOk' },
  requires = { text = '○', group = 'ProveKitRequires', link = 'DiagnosticInfo' },
  unknown = { text = '?', group = 'ProveKitUnknown', link = 'DiagnosticWarn' },
  running = { text = '…', group = 'ProveKitRunning', link = 'Comment' },
  stale = { text = '~', group = 'ProveKitStale', link = 'Comment' },
}
local COUNTED = { 'violated', 'proven', 'requires', 'unknown', 'stale' }

-- Below the signs of diagnostics, whose priority starts at 10.
local SIGN_PRIORITY = 9

--- Each file's status, by its path.
M.files = {}

for _, mark in pairs(MARKS) do
  vim.api.nvim_set_hl(0, mark.group, { link = mark.link, default = true })
end

--- An old verdict never looks current, and a function with nothing to check has no mark.
local function mark_of(func)
  return MARKS[func.freshness == 'current' and func.verdict or func.freshness]
end

local function status_of(buffer)
  return M.files[vim.api.nvim_buf_get_name(buffer)]
end

local function draw_signs(buffer)
  vim.api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
  local status = status_of(buffer)
  if not status or vim.g.provekit_signs == false then
    return
  end
  local line_count = vim.api.nvim_buf_line_count(buffer)
  for _, func in ipairs(status.functions) do
    local mark, line = mark_of(func), func.nameRange.start.line
    if mark and func.notable and line < line_count then
      local sign = { sign_text = mark.text, sign_hl_group = mark.group, priority = SIGN_PRIORITY }
      vim.api.nvim_buf_set_extmark(buffer, namespace, line, 0, sign)
    end
  end
end

local function renew_lenses(buffer)
  -- Neovim 0.11 shows lenses only when asked to, each time.
  if not vim.lsp.codelens.enable then
    return vim.lsp.codelens.refresh({ bufnr = buffer })
  end
  -- Neovim 0.12 keeps its timer after an edit, and then ignores the refresh that follows a status.
  local found, capability = pcall(require, 'vim.lsp._capability')
  local lenses = found and vim.tbl_get(capability, 'all', 'codelens', 'active', buffer)
  if lenses and lenses.timer and lenses.timer:is_closing() then
    lenses.timer = nil
  end
end

local function attached_buffers()
  return vim.tbl_filter(function(buffer)
    return #vim.lsp.get_clients({ name = 'provekit', bufnr = buffer }) > 0
  end, vim.api.nvim_list_bufs())
end

--- Take in a provekit/status notification.
function M.update(status)
  local path = vim.uri_to_fname(status.uri)
  M.files[path] = status
  for _, buffer in ipairs(attached_buffers()) do
    if vim.api.nvim_buf_get_name(buffer) == path then
      draw_signs(buffer)
      renew_lenses(buffer)
      vim.api.nvim_exec_autocmds('User', { pattern = 'ProveKitStatus', data = { buf = buffer } })
      vim.cmd.redrawstatus()
    end
  end
end

function M.attach(buffer)
  if vim.lsp.codelens.enable then
    vim.lsp.codelens.enable(true, { bufnr = buffer })
  end
  draw_signs(buffer)
end

function M.detach(buffer)
  if vim.api.nvim_buf_is_valid(buffer) then
    M.files[vim.api.nvim_buf_get_name(buffer)] = nil
    draw_signs(buffer)
  end
end

function M.line(buffer)
  local status = status_of(buffer)
  if not status then
    return ''
  elseif status.running then
    return 'ProveKit ' .. MARKS.running.text
  elseif status.skipped ~= '' then
    return 'ProveKit skipped'
  end
  local parts = { 'ProveKit' }
  for _, name in ipairs(COUNTED) do
    local marked = vim.tbl_filter(function(func)
      return mark_of(func) == MARKS[name]
    end, status.functions)
    local count = #marked + (name == 'violated' and status.topLevelFindings or 0)
    if count > 0 then
      table.insert(parts, MARKS[name].text .. count)
    end
  end
  if (status.notRun or '') ~= '' then
    table.insert(parts, '(' .. status.notRun:match('^[^,]*') .. ')')
  end
  return table.concat(parts, ' ')
end

return M
