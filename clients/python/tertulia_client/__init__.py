"""The edge SDK and the stubs of the contract. It needs no model runtime."""
