"""Variants as people and other programs list them."""
