"""The records that all layers share, and the measures over them."""
