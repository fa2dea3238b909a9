import os
import stat
import traceback
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import create_engine, make_url

from config.errors import ConfigError
from config.settings import Address, Settings, load_settings, save_to_env_file

TOKEN = "s3cr3ts3cr3ts3cr3ts3cr3t00"
POST = "p" * 26
ENV = (
    f"# Café\nLQ_MATTERMOST_URL=https://chat.test\nLQ_DESK_TOKEN={TOKEN}\nLQ_VERIFY_CLICKS=false\nLQ_LOG_LEVEL=debug\n"
)


@pytest.fixture
def home(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.upper().startswith("LQ_")]:
        monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def loaded(home, content):
    (home / ".env").write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_settings()


def refusal(action, *arguments, **values):
    with pytest.raises(ConfigError) as caught:
        action(*arguments, **values)
    assert len(str(caught.value).splitlines()) == 1
    assert TOKEN not in "".join(traceback.format_exception(caught.value))
    return str(caught.value)


def test_paths_start_at_the_home_that_the_environment_names(home, monkeypatch):
    (home / "lab").mkdir()
    (home / ".env").write_text("LQ_MODEL=wrong")
    monkeypatch.setenv("LQ_HOME", "lab")
    monkeypatch.setenv("HOME", str(home / "me"))
    settings = loaded(home / "lab", "LQ_KEY_FILE=~/k\nLQ_MATTERMOST_CA_FILE=ca.pem")
    assert (settings.home, settings.model) == (home / "lab", None)
    assert (settings.lab_file, settings.key_file) == (home / "lab/lab.toml", home / "me/k")
    assert settings.mattermost_ca_file == home / "lab/ca.pem"
    assert make_url(settings.database_url).database == str(home / "lab/labquorum.db")


def test_environment_wins_unless_it_is_empty(home, monkeypatch):
    monkeypatch.setenv("LQ_MODEL", "from-environment")
    monkeypatch.setenv("LQ_LISTEN", "[::1]:9")
    monkeypatch.setenv("LQ_LOG_LEVEL", " ")
    settings = loaded(home, "LQ_MODEL=from-file\nLQ_LOG_LEVEL=error\nLQ_MESSAGES_PER_MINUTE=\nLQ_DESK_TOKEN=''")
    assert (settings.model, settings.listen, settings.log_level) == ("from-environment", ("::1", 9), "error")
    assert (settings.messages_per_minute, settings.desk_token) == (30, None)


def test_isolated_settings_ignore_file_and_environment(home, monkeypatch):
    (home / ".env").write_text("LQ_MODEL=file\nLQ_DESK_TOKN=x")
    monkeypatch.setenv("LQ_LISTEN", "nonsense")
    monkeypatch.setenv("LQ_PUBLIC_URL", "https://lab.test")
    settings = Settings.isolated(home, listen=Address("127.0.0.1", 0), mattermost_ca_file=None)
    assert (settings.model, settings.public_url, settings.listen.port) == (None, None, 0)
    assert "LQ_COLOUR is not a setting" in refusal(Settings.isolated, home, colour="red")


def test_env_file_cannot_move_the_home(home):
    assert loaded(home, f"LQ_HOME={home}").home == home
    assert "line 1: LQ_HOME" in refusal(loaded, home, "LQ_HOME=elsewhere")


@pytest.mark.parametrize(
    "content",
    [
        ENV.encode("utf-8-sig"),
        ENV.encode("utf-16"),
        ENV.encode("utf-16-be"),
        ENV.encode("cp1252"),
        ENV.replace("\n", "\r\n"),
        ENV.replace("\n", "\r"),
        ENV.replace("=", " = ").replace("\n", " \t\n  "),
        ENV.replace("=", "\u00a0=\u200b"),
        ENV.replace("LQ_", "export LQ_"),
        ENV.replace("false", "ｆａｌｓｅ").replace("debug", "ｄｅｂｕｇ") + "LQ_MESSAGES_PER_MINUTE=３０",
        ENV.lower().replace("false", "FALSE").replace("debug", "Debug"),
        ENV.replace(TOKEN, f"“{TOKEN}”"),
        ENV.replace(TOKEN, f'" {TOKEN} " # desk'),
        ENV + "OTHER thing\nLQ_TEST_MATTERMOST_URL=x\nLQ_BACKUP_BUCKET=y\n# LQ_DESK_TOKN=z\nNOTE=LQ_X",
    ],
    ids=range(14),
)
def test_env_file_reads_the_same_however_it_was_saved(home, content):
    assert loaded(home, content) == Settings.isolated(
        home, mattermost_url="https://chat.test", desk_token=TOKEN, verify_clicks=False, log_level="debug"
    )


@pytest.mark.parametrize(
    ("line", "said"),
    [
        (f"LQ_DESK_TOKN={TOKEN}", "Did you mean LQ_DESK_TOKEN?"),
        (f"LQ-DESK-TOKEN={TOKEN}", "Did you mean LQ_DESK_TOKEN?"),
        (f"LQ_DESK_TOKEN:{TOKEN}", "LQ_NAME=value"),
        (f"LQ_DESK_TOKEN {TOKEN}", "LQ_NAME=value"),
        (f"$env:LQ_DESK_TOKEN={TOKEN}", "LQ_NAME=value"),
        (f'LQ_DESK_TOKEN="{TOKEN}', "close any quote"),
        (f'LQ_DESK_TOKEN=“{TOKEN}"', "close any quote"),
        (f"LQ_DESK_TOKEN=“{TOKEN} #2”", "close any quote"),
        (f"LQ_DESK_TOKEN=Bearer {TOKEN}", "Paste the token alone"),
        (f"LQ_MATTERMOST_URL={TOKEN}", "does not start with https://"),
        (f"LQ_MATTERMOST_URL=https://me:{TOKEN}@chat.test", "user name or password"),
        (f"LQ_MATTERMOST_URL=https://chat.test:{TOKEN}", "no usable host and port"),
        ("LQ_MATTERMOST_URL=https://", "no usable host and port"),
        ("LQ_MATTERMOST_URL=https://chat.test /x", "has a space"),
        ("LQ_PUBLIC_URL=https://lab.test/?a=1", "Remove that part"),
        (f"LQ_DATABASE_URL=mysql://u:{TOKEN}@h/d", "not supported"),
        (f"LQ_DATABASE_URL=postgres://u:a@{TOKEN}@h/d", "%40"),
        (f"LQ_DATABASE_URL=postgres://u:{TOKEN}/d", "not a database URL"),
        ("LQ_DATABASE_URL=lab.db", "sqlite:///labquorum.db"),
        ("LQ_DATABASE_URL=sqlite://lab.db", "names no file"),
        ("LQ_DATABASE_URL=sqlite:///:memory:", "names no file"),
        ("LQ_LISTEN=localhost", "127.0.0.1:8321"),
        ("LQ_LISTEN=127.0.0.1:70000", "65535"),
        ("LQ_LISTEN=127.0.0.300:80", "LQ_LISTEN"),
        ("LQ_LISTEN=::1:80", "[::1]:8321"),
        ("LQ_VERIFY_CLICKS=maybe", "neither true nor false"),
        ("LQ_MESSAGES_PER_MINUTE=0", "from 1 up"),
        ("LQ_MESSAGES_PER_MINUTE=many", "from 1 up"),
        (f"LQ_LOG_FORMAT={TOKEN}", "'auto', 'json' or 'console'"),
        (r'LQ_LAB_FILE="C:\new\lab.toml"', "single quotes"),
        ("LQ_LAB_FILE=é.toml".encode("cp1252"), "Save the file as UTF-8"),
        ("LQ_MODEL=appended-by-powershell".encode("utf-16-le"), "one encoding"),
    ],
)
def test_mistake_names_its_line_and_fix_and_no_secret(home, line, said):
    message = refusal(loaded, home, b"# settings\n\n" + (line if isinstance(line, bytes) else line.encode()))
    assert message.startswith(f"{home / '.env'}, line 3: ")
    assert said in message


def test_mistake_in_the_environment_is_not_blamed_on_the_file(home, monkeypatch):
    monkeypatch.setenv("LQ_LISTEN", "x")
    assert refusal(loaded, home, "LQ_LISTEN=80").startswith("LQ_LISTEN is not")


@pytest.mark.parametrize("site", ["https://chat.test", "http://[::1]:8065/Tools/mm"])
@pytest.mark.parametrize(
    "page",
    [
        *("", "/", "// ", "/api/v4", "/api/v4/users/me", "/login?redirect_to=%2Flab", "/landing#/lab/channels/x"),
        *("/lab/channels/bookings/", "/lab/channels/login", f"/lab/channels/x/{POST}", "/lab/messages/@rao"),
        *(f"/lab/pl/{POST}?view=1", "/lab/threads", f"/lab/threads/{POST}", "/threads/channels/x"),
        *("/lab/integrations/bots", "/admin_console/about"),
    ],
)
def test_pasted_link_gives_the_site(tmp_path, site, page):
    pasted = " " + site.replace("http", "HTTP").replace("chat", "Chat") + page
    assert Settings.isolated(tmp_path, mattermost_url=pasted).mattermost_url == site


@pytest.mark.parametrize(
    ("text", "shown"), [("[::]:80", "[::]:80"), ("9000", "127.0.0.1:9000"), ("LocalHost : 1", "localhost:1")]
)
def test_listen_address(tmp_path, text, shown):
    assert str(Settings.isolated(tmp_path, listen=text).listen) == shown


@pytest.mark.parametrize("scheme", ["postgres", "PostgreSQL", "postgresql+psycopg"])
def test_postgresql_gets_our_driver_and_keeps_its_password_hidden(tmp_path, scheme):
    settings = Settings.isolated(tmp_path, database_url=f"{scheme}://u:p%40ss@h/d?sslmode=require", desk_token=TOKEN)
    assert settings.database_url == "postgresql+psycopg://u:p%40ss@h/d?sslmode=require"
    assert settings.secrets() == [TOKEN, "p@ss"]
    assert "p%40ss" not in f"{settings} {settings!r}"
    assert TOKEN not in f"{settings} {settings!r}"


def test_database_is_made_in_a_home_with_an_awkward_name(tmp_path):
    home = tmp_path / "实验室 100%25 #1?"
    home.mkdir()
    engine = create_engine(Settings.isolated(home).database_url)
    engine.connect().close()
    engine.dispose()
    assert (home / "labquorum.db").exists()


def test_connection_names_what_is_missing_or_wrong(tmp_path):
    whole = {"mattermost_url": "https://chat.test", "proposer_token": TOKEN, "desk_token": "other"}

    def connect(**changes):
        return Settings.isolated(tmp_path, **whole | changes).connection()

    assert (connect().url, connect().proposer_token, connect().desk_token) == tuple(whole.values())
    assert TOKEN not in repr(connect())
    message = refusal(connect, mattermost_url="", desk_token=None)
    assert message.startswith("LQ_MATTERMOST_URL, LQ_DESK_TOKEN are not set. Run `lq setup`")
    assert "are the same" in refusal(connect, desk_token=TOKEN)
    assert str(tmp_path / "ca.pem") in refusal(connect, mattermost_ca_file="ca.pem")


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [("", "utf-8"), ("", "cp1252"), ("", "utf-16-le"), *(("\ufeff", f"utf-{n}") for n in ("8", "16-le", "16-be"))],
)
def test_saving_keeps_the_other_lines_and_the_encoding(tmp_path, mark, encoding, end):
    def saved(text):
        return (mark + text.replace("\n", end)).encode(encoding)

    path = tmp_path / ".env"
    path.write_bytes(saved("export lq_desk_token = a\n# Café\nodd line\n\nLQ_DESK_TOKEN=b\nX='1'"))
    path.chmod(0o644)
    save_to_env_file(tmp_path, {"LQ_DESK_TOKEN": "new", "proposer_token": "p"})
    assert path.read_bytes() == saved(
        "export lq_desk_token=new\n# Café\nodd line\nLQ_DESK_TOKEN=new\nX='1'\nLQ_PROPOSER_TOKEN=p\n"
    )
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("value", ["it's # here", r"\\server\new\\", '"${HOME}"'])
def test_saved_value_is_read_back(home, value):
    save_to_env_file(home, {"model": value})
    assert load_settings().model == value


@pytest.mark.parametrize("quote", ["", "'", '"'])
def test_dollar_in_a_secret_stays_literal(home, quote):
    secret = "a$HOME${HOME}${UNSET:-b}$$"
    assert loaded(home, f"LQ_MODEL_API_KEY={quote}{secret}{quote}").secrets() == [secret]


def test_token_is_never_readable_by_others_while_it_is_saved(tmp_path, monkeypatch):
    replace, private = os.replace, []

    def watched(source, target):
        private.append(any(each.stat().st_mode & 0o077 == 0 for each in (Path(source), Path(source).parent)))
        replace(source, target)

    tmp_path.chmod(0o755)
    (tmp_path / ".env").write_text("A=1\n")
    (tmp_path / ".env").chmod(0o644)
    monkeypatch.setattr(os, "replace", watched)
    save_to_env_file(tmp_path, {"desk_token": TOKEN})
    assert set(private) == {True}


def test_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    (tmp_path / ".env").write_text("A=1\n")
    monkeypatch.setattr(os, "fsync", full_disk)
    assert "No space left" in refusal(save_to_env_file, tmp_path, {"desk_token": TOKEN})
    assert [path.read_text() for path in tmp_path.iterdir()] == ["A=1\n"]


@given(
    st.sampled_from(list(Settings.model_fields)[1:]),
    st.sampled_from(["", "https://", "sqlite:///", "postgres://", "~", "["]),
    st.text() | st.text("a1:/@[]%?#.", max_size=12),
)
def test_any_value_is_read_or_refused_in_one_line(name, start, rest):
    try:
        outcome = repr(Settings.isolated("home", **{name: start + rest}).secrets())
    except ConfigError as error:
        outcome = str(error)
    assert outcome.startswith(("[", f"LQ_{name.upper()} "))
