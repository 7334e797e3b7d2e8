-- nvim -u INIT -l neovim_install.lua FILE. Prints the last notice, and then the status line.

local INSTALL_MS, CHECK_MS = 900000, 90000

local notice = ''
vim.notify = function(message)
  notice = message
end

vim.cmd.edit(arg[1])
assert(#vim.lsp.get_clients({ name = 'provekit' }) == 0, 'a server was there already')
vim.cmd.ProveKit('install')
assert(vim.wait(INSTALL_MS, function()
  return notice:find('is installed') or notice:find('could not install')
end))
print(notice)

if notice:find('is installed') then
  vim.wait(CHECK_MS, function()
    return require('provekit').statusline():find('✗')
  end)
  print(require('provekit').statusline())
end
