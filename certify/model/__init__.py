"""The immutable factor graph, its builders, and the operations on it that never round."""
