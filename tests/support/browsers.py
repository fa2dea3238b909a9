"""A browser with no scripts: it keeps cookies, and sends forms as the console's pages do."""

import html
import re

import httpx2

FIREFOX = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0"


def text_of(reply):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", reply.text)).split())


def form_in(reply, name):
    """The hidden fields of the form with that id."""
    [form] = re.findall(rf'(?s)<form [^>]*id="form-{name}".*?</form>', reply.text)
    return {key: html.unescape(each) for key, each in re.findall(r'type="hidden" name="(.*?)" value="(.*?)"', form)}


def secret_in(reply):
    return re.search(r'id="secret-value">(.*?)<', reply.text)[1]


class Browser:
    def __init__(self, url, **options):
        self.url, self.cookies, self._options = url, httpx2.Cookies(), {"headers": {"user-agent": FIREFOX}} | options

    def client(self):
        return httpx2.AsyncClient(
            base_url=self.url,
            cookies=self.cookies.jar,
            follow_redirects=True,
            trust_env=False,
            timeout=60,
            **{"verify": False} | self._options,
        )

    async def get(self, path="/", **options):
        async with self.client() as http:
            return await http.get(path, **options)

    async def post(self, path, fields=None, **options):
        async with self.client() as http:
            return await http.post(path, data=fields, **options)

    async def reads(self, path="/"):
        reply = await self.get(path)
        assert (reply.status_code, reply.history) == (200, []), text_of(reply)
        return text_of(reply)

    async def is_signed_in(self):
        return (await self.get("/account")).url.path == "/account"

    async def key(self):
        return form_in(await self.get("/account"), "sign-out")["key"]

    async def send(self, do, path="/account", /, **fields):
        return await self.post(path, {"do": do, "key": await self.key()} | fields)

    async def does(self, do, path="/account", /, **fields):
        reply = await self.send(do, path, **fields)
        assert reply.status_code == 200, text_of(reply)
        return reply

    async def code(self):
        return re.search(r'id="code">sign in (.*?)<', (await self.get("/sign-in")).text)[1]

    async def by_link(self, link):
        await self.post(link)
        assert await self.is_signed_in()
        return self

    async def by_code(self, lab, who):
        asked = await lab.tell(who, lab.labops, f"sign in {await self.code()}")
        assert asked.outcome == "question", asked
        await lab.tell(who, lab.labops, "yes")
        return await self.by_link("/sign-in")
