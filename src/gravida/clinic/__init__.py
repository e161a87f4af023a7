"""The web app. It keeps records and shows pages, by the rules in `monitoring` and `questions`."""
