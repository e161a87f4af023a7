"""Messages to a woman, and the texts and e-mails that tell her of them."""
