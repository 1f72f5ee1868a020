"""Someone at the console, with a browser that keeps cookies and fills in forms but runs no script."""

from html.parser import HTMLParser

from yarl import URL

from integration.waiting import eventually
from splitroute_console.web.cookies import csrf_token


class Page(HTMLParser):
    """`forms` has the values that each form would send, by its action."""

    def __init__(self, response, html):
        super().__init__()
        self.status, self.headers, self.html, self.url = response.status, response.headers, html, response.url
        self.location = response.headers.get("Location", "")
        self.forms, self.tags, self._form, self._words = {}, [], {}, []
        self.feed(html)
        self.text = " ".join("".join(self._words).split())

    def handle_starttag(self, tag, attrs):
        attributes = dict(attrs)
        self.tags.append((tag, attributes))
        if tag == "form":
            self._form = self.forms[attributes["action"]] = {}
        elif tag == "input" and attributes.get("type") != "checkbox":
            self._form[attributes["name"]] = attributes.get("value", "")

    def handle_data(self, data):
        self._words.append(data)


class Visitor:
    def __init__(self, http, origin, token=None):
        self._http, self.origin = http, origin
        self.cookies = {"splitroute_session": token} if token else {}

    @property
    def csrf(self):
        return csrf_token(self.cookies["splitroute_session"])

    async def request(self, method, address, form=None, **headers):
        """One request, to a path under /console/ or to a whole one."""
        url = URL(self.origin + (address if address.startswith("/") else f"/console/{address}"), encoded=True)
        headers["Cookie"] = "; ".join(f"{name}={value}" for name, value in self.cookies.items())
        async with self._http.request(method, url, data=form, headers=headers, allow_redirects=False) as response:
            kept = self.cookies | {name: cookie.value for name, cookie in response.cookies.items()}
            self.cookies = {name: value for name, value in kept.items() if value}
            return Page(response, await response.text())

    async def open(self, address):
        return await self._follow(await self.request("GET", address))

    async def open_when(self, address, text):
        return await eventually(lambda: self.open(address), lambda page: text in page.text)

    async def submit(self, page, ending, typed=None, /, **more):
        """Sends the page's one form whose action's path ends so."""
        [action] = [action for action in page.forms if action.partition("?")[0].endswith(ending)]
        return await self._follow(await self.request("POST", action, page.forms[action] | (typed or {}) | more))

    async def sign_in(self, login, password, address="sign-in"):
        return await self.submit(await self.open(address), "/sign-in", login=login, password=password)

    async def _follow(self, page):
        return await self.open(page.location) if page.location.startswith("/") else page
