"""The use cases, which know no front end."""
