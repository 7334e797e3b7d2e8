-- Where the plugin keeps the server that it installs.

local M = {}

function M.storage()
  return vim.fs.joinpath(vim.fn.stdpath('data'), 'provekit')
end

function M.program_in(environment, name)
  local parts = vim.fn.has('win32') == 1 and { 'Scripts', name .. '.exe' } or { 'bin', name }
  return vim.fs.joinpath(environment, unpack(parts))
end

--- An environment cannot be moved, so this file names the last one that was completed.
local function pointer()
  return vim.fs.joinpath(M.storage(), 'current')
end

function M.environment()
  local found, lines = pcall(vim.fn.readfile, pointer())
  local name = found and (lines[1] or ''):match('^[%d-]+$')
  return name and vim.fs.joinpath(M.storage(), name) or nil
end

function M.use(environment)
  vim.fn.writefile({ vim.fs.basename(environment) }, pointer())
end

--- The plugin's own server, or else the name to look for on PATH.
function M.program()
  local environment = M.environment()
  if environment and vim.fn.executable(M.program_in(environment, 'python')) == 1 then
    return M.program_in(environment, 'provekit-lsp')
  end
  return 'provekit-lsp'
end

return M
