"""Users' files, turned into validated records and arrays."""
