"""Reading a layer, and pooling it to one trace per input."""
