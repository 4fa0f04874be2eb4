"""Getting records in and out: JSON Lines, markdown folders, chat exports and whole workspaces."""
