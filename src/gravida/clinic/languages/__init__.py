"""The languages of her pages and texts. Staff pages are always in English.

Mark a string with `_()` in a template, or with Django's `gettext` in Python, and name its
placeholders, as in `%(number)s`. Then run `make translations`. Scripts copy words from the page.
"""
