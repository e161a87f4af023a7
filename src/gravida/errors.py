"""The one error that users are meant to see."""


class InputError(ValueError):
    """The input cannot be used. The message names the cause and the remedy.

    A sentence that names a command-line option is passed apart, as `option_hint`, because a web
    page asks its own question instead. `page_hint` is what the page says in its place, if anything.

    | Read this       | For                                                                |
    |-----------------|--------------------------------------------------------------------|
    | `str(error)`    | The terminal's message: the cause, then `option_hint`              |
    | `error.cause`   | A page's whole message: the cause, then `page_hint`                |
    | `error.options` | The options that would settle the doubt, such as `("dates",)`      |
    | `error.choices` | The answers that would, where they depend on the file: its sheets  |
    """

    def __init__(
        self,
        cause: str = "",
        *,
        option_hint: str = "",
        page_hint: str = "",
        options: tuple[str, ...] = (),
        choices: tuple[str, ...] = (),
    ) -> None:
        super().__init__(" ".join(filter(None, (cause, option_hint))))
        self.cause = " ".join(filter(None, (cause, page_hint)))
        self.options, self.choices = options, choices
