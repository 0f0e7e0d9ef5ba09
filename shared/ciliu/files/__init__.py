"""Reading files as people save them, and writing results safely."""
