"""One function per command, joining the other packages."""
