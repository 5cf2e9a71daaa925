"""From the structure of a graph to the launches that evaluate it. Knows no buffer or array."""
