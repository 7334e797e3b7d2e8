-- Read by vim.lsp.enable('provekit'). Override any field with vim.lsp.config('provekit', {...}).

---@type vim.lsp.Config
return {
  cmd = { require('provekit.server').program(), '--stdio' },
  filetypes = { 'python', 'typescript', 'typescriptreact', 'javascript', 'javascriptreact' },
  root_markers = { 'provekit.toml', '.git', 'pyproject.toml', 'package.json' },
  capabilities = { experimental = { provekit = { status = true, showText = true } } },
  handlers = {
    ['provekit/status'] = function(_, status)
      require('provekit.status').update(status)
    end,
    ['provekit/showText'] = function(_, shown)
      require('provekit.viewer').show(shown)
    end,
  },
}
