local M = {}

local VERSION_TIMEOUT_MS = 20000

local function check_server(command)
  local path = vim.fn.exepath(command[1])
  if path == '' then
    return vim.health.error(command[1] .. ' is not installed', {
      'Run `:ProveKit install` (it needs Python 3.11 or later).',
      "Or name it: vim.lsp.config('provekit', { cmd = { '/path/to/provekit-lsp' } })",
    })
  end
  local asking = vim.list_extend(vim.deepcopy(command), { '--version' })
  local answer = vim.system(asking, { text = true }):wait(VERSION_TIMEOUT_MS)
  if answer.code == 0 then
    vim.health.ok(('%s at %s'):format(vim.trim(answer.stdout), path))
  else
    vim.health.error(path .. ' does not start', vim.trim(answer.stderr))
  end
end

local function check_clients()
  local clients = vim.lsp.get_clients({ name = 'provekit' })
  for _, client in ipairs(clients) do
    local count = vim.tbl_count(client.attached_buffers)
    vim.health.ok(('running in %s, on %d buffer(s)'):format(client.root_dir or 'no folder', count))
  end
  if #clients == 0 then
    vim.health.info("not running: call vim.lsp.enable('provekit') and open a source file")
  end
end

function M.check()
  vim.health.start('ProveKit')
  if vim.fn.has('nvim-0.11') == 0 then
    return vim.health.error('ProveKit needs Neovim 0.11 or later')
  end
  local command = vim.lsp.config.provekit.cmd
  if type(command) == 'table' then
    check_server(command)
  end
  check_clients()
  vim.health.info('`provekit doctor` checks the solver, confinement, interpreter and model')
end

return M
