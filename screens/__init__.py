"""One module a screen: layout, bindings and workers."""
