"""What this chapter gives to the namespace."""
