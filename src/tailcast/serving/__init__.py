"""A fleet that is kept up to date, and served over HTTP."""
