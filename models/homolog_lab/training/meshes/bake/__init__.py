"""Turns third-party models into rigs. Only `assets.bake_assets` imports this package."""
