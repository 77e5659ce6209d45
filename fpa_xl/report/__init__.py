"""An Audit as neutral sheet descriptions."""
