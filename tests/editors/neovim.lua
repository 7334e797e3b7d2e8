-- nvim -u INIT -l neovim.lua FILE FAILING_EXPRESSION. A failed assertion exits with 1.

local file, failing = arg[1], arg[2]
local PATIENCE_MS = 90000

local function wait_for(what, condition)
  assert(vim.wait(PATIENCE_MS, condition, 20), 'timed out waiting for ' .. what)
end

local function contains(text, part)
  return text:find(part, 1, true) ~= nil
end

local function text_of(buffer)
  return table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, false), '\n')
end

local function signs(buffer)
  local namespace = vim.api.nvim_create_namespace('provekit')
  local marks = vim.api.nvim_buf_get_extmarks(buffer, namespace, 0, -1, { details = true })
  return table.concat(vim.tbl_map(function(mark)
    return vim.trim(mark[4].sign_text)
  end, marks))
end

local function first_lens(buffer)
  local items = vim.lsp.codelens.get(vim.lsp.codelens.enable and { bufnr = buffer } or buffer)
  for _, item in ipairs(items) do
    local lens = item.lens or item
    if lens.range.start.line == 0 and lens.command.command == 'provekit.explain' then
      return lens.command.title
    end
  end
  return ''
end

local function read_viewer(expected)
  wait_for(expected, function()
    return vim.b.provekit_text and contains(text_of(0), expected)
  end)
  vim.cmd.normal('q')
end

local notices = ''
vim.lsp.handlers['window/showMessage'] = function(_, params)
  notices = notices .. params.message .. '\n'
end
vim.ui.select = function(items, _, choose)
  choose(items[1], 1)
end

vim.cmd.edit(file)
local buffer = vim.api.nvim_get_current_buf()

wait_for('the squiggle, the signs and the lens', function()
  return #vim.diagnostic.get(buffer) == 1
    and signs(buffer) == '✗✓'
    and contains(first_lens(buffer), '✗ 1 violated')
end)
local finding = vim.diagnostic.get(buffer)[1]
assert(vim.fn.getline(finding.lnum + 1):sub(finding.col + 1, finding.end_col) == failing)
wait_for('the status line', function()
  return require('provekit').statusline() == 'ProveKit ✗1 ✓1'
end)

vim.api.nvim_win_set_cursor(0, { 1, 0 })
vim.lsp.codelens.run()
read_viewer('share: 1 violated')

vim.api.nvim_win_set_cursor(0, { finding.lnum + 1, finding.col })
vim.lsp.buf.hover()
wait_for('the hover', function()
  return vim.b.lsp_floating_preview ~= nil
end)
assert(contains(text_of(vim.api.nvim_win_get_buf(vim.b.lsp_floating_preview)), 'Witness: `share('))
vim.api.nvim_win_close(vim.b.lsp_floating_preview, true)

vim.cmd.ProveKit('smt')
read_viewer('(check-sat')
vim.cmd.ProveKit('witness')
vim.cmd.ProveKit('workspace')
wait_for('the witness and the workspace', function()
  return contains(notices, 'share(') and contains(notices, '1 finding in 1 file')
end)

vim.cmd.ProveKit('falsify')
wait_for('the mark of the hunt', function()
  return #vim.diagnostic.get(buffer) == 2
end)
vim.cmd.ProveKit('dismiss')
wait_for('the mark to go', function()
  return #vim.diagnostic.get(buffer) == 1
end)

local opened
vim.ui.open = function(address)
  opened = address
  return { wait = function() return { code = 0 } end }
end
vim.cmd.ProveKit('report')
wait_for('the report', function()
  return opened
end)
assert(contains(table.concat(vim.fn.readfile(vim.uri_to_fname(opened))), '1 finding in 1 file'))

vim.lsp.buf.code_action()
wait_for('the fixed function to be stale', function()
  return vim.bo[buffer].modified and signs(buffer) == '~✓'
end)
wait_for('the stale lens', function()
  return vim.startswith(first_lens(buffer), 'stale')
end)
vim.cmd.write()
wait_for('the proof', function()
  return #vim.diagnostic.get(buffer) == 0
    and signs(buffer) == '✓✓'
    and vim.startswith(first_lens(buffer), '✓')
end)

local before = vim.lsp.get_clients({ name = 'provekit' })[1].id
vim.cmd.ProveKit('restart')
wait_for('the restart', function()
  local clients = vim.lsp.get_clients({ name = 'provekit', bufnr = buffer })
  return #clients == 1 and clients[1].id ~= before and signs(buffer) == '✓✓'
end)

vim.cmd.ProveKit('contracts')
assert(vim.startswith(vim.fn.getqflist()[2].text, 'rate: ✓'))

vim.cmd.checkhealth('provekit')
wait_for('the health report', function()
  return contains(text_of(0), 'provekit doctor')
end)
assert(contains(text_of(0), 'OK provekit-lsp') and not contains(text_of(0), 'ERROR'), text_of(0))

print('every step passed')
