"""The registry of local models: approval, performance and cohort export."""
