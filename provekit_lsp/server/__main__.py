from provekit_lsp.server.main import main

main()
