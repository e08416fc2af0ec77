"""What the tests share: models, references, a forger, and searches without a clock."""
