"""Tables of text: their lines, their layout and their cells."""
