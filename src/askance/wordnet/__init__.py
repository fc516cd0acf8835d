"""WordNet 3.0, and the relations between classes that it shows."""
