from provekit_lsp.ir.proofs import Summary


class NothingDerived:
    """For proving a function that calls nothing of the project."""

    def summary(self, ref):
        return Summary()

    def declared(self, use):
        return None

    def invariants(self, cls):
        return ()
