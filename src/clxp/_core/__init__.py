"""What runs on every call: `Array`, its storage, the graph, and its evaluation."""
