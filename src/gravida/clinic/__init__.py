"""The web app. It keeps records and shows pages; every rule is in `monitoring`."""
