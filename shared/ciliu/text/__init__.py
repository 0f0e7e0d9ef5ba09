"""Characters, their classes and folded forms, and the runs that are never cut."""
