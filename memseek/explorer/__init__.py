"""The web explorer. Its views call the SDK's operations, and hold no rule of their own."""

from memseek.explorer.app import add_explorer

__all__ = ["add_explorer"]
