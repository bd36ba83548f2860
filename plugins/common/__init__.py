"""What several built-in plugins share. Nothing here registers a hook."""
