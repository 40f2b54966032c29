"""What several methods share: the character of a series, its scaling, a ridge regression."""
