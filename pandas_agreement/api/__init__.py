"""The public methods: signatures and docstrings that delegate to the layers below."""
