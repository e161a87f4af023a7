"""The languages of her pages and texts. Staff pages are always in English.

Mark a string with `_()`, `ngettext()` or `{% trans %}` in a template, with Django's `gettext` in
Python, or with `gettext()` from `words.js` in a script. Name placeholders, as in `%(number)s`.
Then run `make translations`.
"""
