"""The routes of the HTTP API. They check a request and hand it to a lower floor."""
