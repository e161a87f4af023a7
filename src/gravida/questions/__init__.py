"""The questions: what each predicts, when it is asked, and what may be known by then."""
