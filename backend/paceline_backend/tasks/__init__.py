"""The server's own periodic work."""
