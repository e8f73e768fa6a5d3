"""Tables that stay where they live: in a database, a folder or a lazy frame. Each runs SQL on its own rows."""
