"""What the regression and classifier methods share: a table of inputs, and learners for it."""
