"""What only a database's owner does: installing, migrating and publishing."""
