import stat

import pytest

from config.addresses import channel_link, post_id
from config.errors import ConfigError
from config.lab_file import read_lab, save_to_lab_file, starter_text

POST = "p" * 26


@pytest.mark.parametrize(
    ("link", "site"),
    [
        ("https://chat.test/optics/channels/scopes", "https://chat.test"),
        (" <https://chat.test/Optics/channels/Scopes/> ", "https://chat.test"),
        (f"https://chat.test:8443/mm/optics/channels/scopes/{POST}?view=x#y", "https://chat.test:8443/mm"),
    ],
)
def test_a_channels_link_holds_site_team_and_channel(link, site):
    assert channel_link(link) == (site, "optics", "scopes")


@pytest.mark.parametrize("path", ["", "/optics", "/optics/messages/@rao", f"/optics/pl/{POST}", '/a"b/channels/c'])
def test_other_links_name_no_channel(path):
    with pytest.raises(ValueError, match="/TEAM/channels/CHANNEL"):
        channel_link(f"https://chat.test{path}")


@pytest.mark.parametrize("form", ["{}", "https://x/mm/t/pl/{}/", "<https://x/t/threads/{}?a=b>", "x/t/channels/c/{}"])
def test_a_posts_link_holds_its_id(form):
    assert post_id(form.format(POST)) == POST


@pytest.mark.parametrize("link", ["", f"https://x/t/channels/{POST}", f"https://x/t/pl/{POST}x"])
def test_other_links_name_no_post(link):
    with pytest.raises(ValueError, match="Copy Link"):
        post_id(link)


@pytest.mark.parametrize(("encoding", "end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_editing_the_lab_file_changes_those_values_alone(tmp_path, encoding, end):
    path = tmp_path / "lab.toml"
    text = starter_text().replace('team = "rao-lab"', "  Team='rao-lab'").replace("\n", end)
    path.write_bytes(text.encode(encoding))
    path.chmod(0o640)
    save_to_lab_file(path, {"team": "optics", "pi": "lena"})
    assert path.read_bytes() == text.replace("'rao-lab'", '"optics"').replace('"rao"', '"lena"').encode(encoding)
    assert stat.S_IMODE(path.stat().st_mode) == 0o640


@pytest.mark.parametrize("space", [" ", "\u00a0"])
def test_team_and_channel_are_added_below_the_other_keys(tmp_path, space):
    path, top = tmp_path / "lab.toml", 'name = "Lab"\ntimezone = "UTC"\npi = "p"  # Ours.\n'
    closure = "[[closures]]\nfrom = 2027-01-02\n"
    tables = f'\n# Holidays.\n{closure}[[instruments]]\nid = "a"\nname = "b"\n{closure}'.replace(" ", space)
    path.write_text(top.replace(" ", space) + tables, encoding="utf-8")
    assert (read_lab(path).team, read_lab(path).channel) == ("", "")
    save_to_lab_file(path, {"team": "optics", "channel": "scopes"})
    assert path.read_text(encoding="utf-8") == f'{top}team = "optics"\nchannel = "scopes"\n{tables}'


def test_a_key_is_added_to_a_file_without_a_last_line_end(tmp_path):
    path = tmp_path / "lab.toml"
    path.write_text('name = "Lab"\ntimezone = "UTC"\npi = """\np""" # Ours.', encoding="utf-8")
    save_to_lab_file(path, {"team": "optics", "pi": "lena"})
    assert (read_lab(path).team, read_lab(path).pi) == ("optics", "lena")


def test_an_edit_that_would_spoil_the_lab_file_is_left_to_its_owner(tmp_path):
    path, text = tmp_path / "lab.toml", starter_text()
    path.write_text(text, encoding="utf-8")
    with pytest.raises(ConfigError, match='Set pi = "Lena Park" in it yourself'):
        save_to_lab_file(path, {"pi": "Lena Park"})
    assert path.read_text(encoding="utf-8") == text
