"""How each type of input is read, stored, shown, compared and changed."""
