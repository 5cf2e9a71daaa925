"""Commands for those who work on clxp."""
