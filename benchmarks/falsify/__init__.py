"""How often each generator of `provekit falsify` kills a faulty version."""
