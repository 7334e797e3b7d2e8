"""`python -m provekit_lsp` is `provekit`."""

from provekit_lsp.cli.main import main

if __name__ == "__main__":
    main()
