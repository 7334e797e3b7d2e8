-- The subcommands of :ProveKit.

local M = {}

local STOP_TIMEOUT_MS = 2000

local function complain(message)
  vim.notify('ProveKit: ' .. message, vim.log.levels.WARN)
end

local function execute(client, command, arguments)
  client:exec_cmd({ title = command, command = command, arguments = arguments })
end

local function at_cursor(command)
  return function(ref)
    local client = vim.lsp.get_clients({ name = 'provekit', bufnr = 0 })[1]
    if not client then
      return complain('not attached to this buffer. See :checkhealth provekit')
    end
    local here = vim.lsp.util.make_position_params(0, client.offset_encoding)
    local target = { uri = here.textDocument.uri, position = here.position, against = ref }
    execute(client, command, { target })
  end
end

local function everywhere(command)
  return function()
    local clients = vim.lsp.get_clients({ name = 'provekit' })
    if #clients == 0 then
      return complain('not running. See :checkhealth provekit')
    end
    for _, client in ipairs(clients) do
      execute(client, command)
    end
  end
end

local function show_report()
  local client = vim.lsp.get_clients({ name = 'provekit', bufnr = 0 })[1]
  if not client then
    return everywhere('provekit.showReport')()
  end
  execute(client, 'provekit.showReport')
end

local function list_contracts()
  local items = {}
  for path, status in vim.spairs(require('provekit.status').files) do
    for _, func in ipairs(status.functions) do
      local text = func.name .. ': ' .. func.summary
      table.insert(items, { filename = path, lnum = func.nameRange.start.line + 1, text = text })
    end
  end
  vim.fn.setqflist({}, ' ', { title = 'ProveKit contracts', items = items })
  vim.cmd.copen()
end

local function restart()
  for _, client in ipairs(vim.lsp.get_clients({ name = 'provekit' })) do
    client:stop()
    local stopped = vim.wait(STOP_TIMEOUT_MS, function()
      return vim.lsp.get_client_by_id(client.id) == nil
    end)
    if not stopped then
      client:stop(true)
    end
  end
  -- vim.lsp.enable starts servers from this event, with the configuration as it is now.
  vim.lsp.enable('provekit')
  vim.cmd.doautoall('nvim.lsp.enable FileType')
end

local SUBCOMMANDS = {
  check = at_cursor('provekit.checkFile'),
  workspace = everywhere('provekit.checkWorkspace'),
  contracts = list_contracts,
  explain = at_cursor('provekit.explain'),
  smt = at_cursor('provekit.showSmt'),
  witness = at_cursor('provekit.runWitness'),
  falsify = at_cursor('provekit.falsify'),
  dismiss = at_cursor('provekit.dismiss'),
  cancel = everywhere('provekit.cancel'),
  report = show_report,
  install = function()
    require('provekit.install').install(restart)
  end,
  ['clear-cache'] = everywhere('provekit.clearCache'),
  restart = restart,
}

function M.run(name, argument)
  if not SUBCOMMANDS[name] then
    local names = table.concat(M.complete(''), ', ')
    return complain(('no command "%s". Choose from: %s'):format(name, names))
  end
  SUBCOMMANDS[name](argument)
end

function M.complete(prefix)
  local names = vim.tbl_filter(function(name)
    return vim.startswith(name, prefix)
  end, vim.tbl_keys(SUBCOMMANDS))
  table.sort(names)
  return names
end

return M
