"""The woman's pages, under /me/."""
