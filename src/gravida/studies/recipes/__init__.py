"""A recipe for each question: its outcome, its learners and its own figures."""
