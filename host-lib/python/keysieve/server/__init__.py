"""The search server, and its client in `keysieve.server.client`. See docs/server.md.

The client needs only the standard library. The server needs the `server` extra.
"""
