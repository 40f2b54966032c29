"""Fitted models: fitting, saving, loading and streaming."""
