"""Arrays and tables in, numbers out. Usable from a notebook: nothing here needs a server."""
