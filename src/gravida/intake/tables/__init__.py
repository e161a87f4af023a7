"""Tables: a grid's header row, and its named columns of text."""
