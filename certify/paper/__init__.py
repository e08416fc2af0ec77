"""The graphs and experiments of Heskes (2004)."""
