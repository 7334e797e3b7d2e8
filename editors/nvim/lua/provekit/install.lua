-- :ProveKit install: the server of this checkout, in an environment of its own.

local server = require('provekit.server')

local M = {}

local OLDEST_MINOR = 11
-- Tested versions come first, since the newest Python may still lack some packages.
local NAMES = { 'python3.13', 'python3.12', 'python3.11', 'python3', 'python', 'python3.14' }
local PROBE = 'import sys; print("version %d %d" % sys.version_info[:2]); import venv, ensurepip'

local is_running = false

local function say(message, level)
  vim.notify('ProveKit: ' .. message, level)
end

--- Waits in the coroutine, so the editor stays usable. No project's files lie in its way.
local function run(command, arguments)
  local thread = coroutine.running()
  local whole = vim.list_extend(vim.deepcopy(command), arguments)
  local resume = vim.schedule_wrap(function(done)
    coroutine.resume(thread, done)
  end)
  local started, why = pcall(vim.system, whole, { text = true, cwd = server.storage() }, resume)
  return started and coroutine.yield() or { code = -1, stdout = '', stderr = why }
end

local function must(failure, command, arguments)
  local done = run(command, arguments)
  if done.code ~= 0 then
    local lines = vim.split(vim.trim(done.stdout .. '\n' .. done.stderr), '\n')
    error(failure .. ':\n' .. table.concat(lines, '\n', math.max(1, #lines - 4)), 0)
  end
end

--- Not exepath(), which on Windows also looks in the current folder.
local function candidates()
  local windows = vim.fn.has('win32') == 1
  local folders = vim.tbl_filter(function(folder)
    return vim.fn.isabsolutepath(folder) == 1
  end, vim.split(vim.env.PATH or '', windows and ';' or ':'))
  local found = {}
  local function add(name, ...)
    for _, folder in ipairs(folders) do
      local path = vim.fs.joinpath(folder, name .. (windows and '.exe' or ''))
      if vim.uv.fs_lstat(path) then
        table.insert(found, { path, ... })
      end
    end
  end
  -- Windows' launcher knows of Pythons that are not on PATH.
  for _, version in ipairs(windows and { '-3.13', '-3.12', '-3.11', '-3' } or {}) do
    add('py', version)
  end
  for _, name in ipairs(NAMES) do
    add(name)
  end
  return found
end

local function find_python()
  local too_old, lacks_venv
  for _, command in ipairs(candidates()) do
    local done = run(command, { '-I', '-c', PROBE })
    local major, minor = done.stdout:match('version (%d+) (%d+)')
    if major and (major ~= '3' or tonumber(minor) < OLDEST_MINOR) then
      too_old = too_old or ('%s is %s.%s'):format(command[1], major, minor)
    elseif major and done.code == 0 then
      return command
    elseif major then
      local advice = '%s has no venv module. On Debian and Ubuntu, install python3.%s-venv.'
      lacks_venv = lacks_venv or advice:format(command[1], minor)
    end
  end
  local needs = 'It needs Python 3.%d or later, and %s.'
  error(lacks_venv or needs:format(OLDEST_MINOR, too_old or 'none is on PATH'), 0)
end

local function checkout()
  local root = vim.uv.fs_realpath(debug.getinfo(1, 'S').source:sub(2))
  root = vim.fs.normalize(root):match('^(.*)/editors/nvim/lua/provekit/install%.lua$')
  if not (root and vim.uv.fs_stat(vim.fs.joinpath(root, 'provekit_lsp'))) then
    error("The plugin must stay in a clone of ProveKit, which has the server's source.", 0)
  end
  return root
end

local function build(environment)
  local source = checkout()
  vim.fn.mkdir(server.storage(), 'p')
  local python = find_python()
  say('making an environment with ' .. table.concat(python, ' '))
  must('Python could not make an environment', python, { '-I', '-m', 'venv', environment })
  say('fetching the packages, which may take a few minutes')
  local pip = { server.program_in(environment, 'python'), '-I', '-m', 'pip', 'install' }
  local flags = { '--no-input', '--no-user', '--prefer-binary', '--disable-pip-version-check' }
  must('pip failed', vim.list_extend(pip, flags), { '--quiet', source })
  local program = server.program_in(environment, 'provekit-lsp')
  must('The server does not start', { program }, { '--version' })
end

--- The last server stays in use until the new one works. `restart` then changes over to it.
function M.install(restart)
  if is_running then
    return say('the server is already being installed')
  end
  is_running = true
  local old = server.environment()
  local new = vim.fs.joinpath(server.storage(), ('%d-%d'):format(os.time(), vim.fn.getpid()))
  coroutine.wrap(function()
    local ok, why = pcall(function()
      build(new)
      server.use(new)
    end)
    is_running = false
    if not ok then
      vim.fn.delete(new, 'rf')
      return say('could not install the server. ' .. why, vim.log.levels.ERROR)
    end
    vim.schedule(function()
      -- Any change makes Neovim read lsp/provekit.lua again.
      vim.lsp.config('provekit', {})
      restart()
      if old then
        vim.fn.delete(old, 'rf')
      end
      say('the server is installed')
    end)
  end)()
end

return M
