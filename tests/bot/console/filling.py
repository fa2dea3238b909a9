"""Fills in a page's own form, as a person would: only its fields, and only with what they offer."""

from collections import defaultdict
from html.parser import HTMLParser

from tests.support.browsers import text_of


class Form(HTMLParser):
    def __init__(self, name, page):
        super().__init__()
        self.values, self.choices = defaultdict(list), defaultdict(list)
        self._id, self._is_inside, self._select = f"form-{name}", False, None
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        name, value = given.get("name"), given.get("value") or ""
        if tag == "form":
            self._is_inside = given.get("id") == self._id
        elif not (self._is_inside or given.get("form") == self._id):
            return
        elif tag == "select":
            self._select = name
            self.values[name].append(None)
        elif tag == "option" and self._select:
            self.choices[self._select].append(value)
            if "selected" in given or self.values[self._select][-1] is None:
                self.values[self._select][-1] = value
        elif given.get("type") == "checkbox":
            self.choices[name] += [value, ""]
            self.values[name] += [value] * ("checked" in given)
        elif name:
            self.values[name].append(value)

    def handle_endtag(self, tag):
        self._is_inside &= tag != "form"
        self._select = None if tag == "select" else self._select


async def form_on(browser, path, form):
    return Form(form, (await browser.get(path)).text)


async def fills(browser, path, form, status=200, /, **typed):
    """Returns the text of the page that answers it."""
    found = await form_on(browser, path, form)
    assert found.values, f"{path} has no form {form}"
    for name, value in typed.items():
        values = value if isinstance(value, list) else [value]
        assert name in found.values, name
        assert name not in found.choices or set(values) <= set(found.choices[name]), found.choices[name]
    reply = await browser.post(path, found.values | typed)
    assert reply.status_code == status, text_of(reply)
    return text_of(reply)
