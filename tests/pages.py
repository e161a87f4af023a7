"""Filling in a page's form as a browser would."""

from html.parser import HTMLParser


class _Forms(HTMLParser):
    def __init__(self):
        super().__init__()
        self.forms, self.select, self.area = [], None, None

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "form":
            self.forms.append({})
        elif tag == "select":
            self.select = given.get("name")
        elif tag == "textarea":
            self.area = given.get("name")
        elif tag == "option" and "selected" in given:
            self.forms[-1][self.select] = given["value"]
        elif tag == "input" and (
            given.get("type") not in ("radio", "checkbox") or "checked" in given
        ):
            self.forms[-1][given["name"]] = given.get("value", "on" if "checked" in given else "")

    def handle_data(self, data):
        if self.area:
            self.forms[-1][self.area], self.area = data.removeprefix("\n"), None


def form_on(client, address, name, later=None, **more):
    """Open the page now, and get a function that sends the form later, with some fields changed.

    `later` has other fields to send, which may be added to until then.
    """
    parser = _Forms()
    parser.feed(client.get(address).text)
    (fields,) = [form for form in parser.forms if any(key.startswith(f"{name}-") for key in form)]

    def send(**changes):
        fields.update({f"{name}-{field}": value for field, value in changes.items()})
        answer = client.post(address, fields | more | (later or {}))
        if answer.status_code == 200:
            again = _Forms()
            again.feed(answer.text)
            same = (form for form in again.forms if any(k.startswith(f"{name}-") for k in form))
            fields.update(next(same))
        return answer

    return send
