"""A woman's record as a fold over the facts that were submitted about her. Pure, with no Django."""
