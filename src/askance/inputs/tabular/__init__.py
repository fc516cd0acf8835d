"""Tables, from files and from data frames."""
