if vim.g.loaded_provekit or vim.fn.has('nvim-0.11') == 0 then
  return
end
vim.g.loaded_provekit = true

vim.api.nvim_create_user_command('ProveKit', function(call)
  require('provekit.commands').run(call.fargs[1], call.fargs[2])
end, {
  nargs = '+',
  desc = 'Run a ProveKit command',
  complete = function(prefix)
    return require('provekit.commands').complete(prefix)
  end,
})

-- These are autocommands so that an on_attach of the user's own does not replace them.
local group = vim.api.nvim_create_augroup('provekit', {})
for event, method in pairs({ LspAttach = 'attach', LspDetach = 'detach' }) do
  vim.api.nvim_create_autocmd(event, {
    group = group,
    callback = function(args)
      local client = vim.lsp.get_client_by_id(args.data.client_id)
      if client and client.name == 'provekit' then
        require('provekit.status')[method](args.buf)
      end
    end,
  })
end
