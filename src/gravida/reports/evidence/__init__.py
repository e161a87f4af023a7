"""How far predictions can be trusted: verdicts, tables, figures and the report made of them."""
