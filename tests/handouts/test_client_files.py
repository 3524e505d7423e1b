import pytest

from competition.client.competition_files import files_for, save_archive
from competition.client.errors import PodiumError
from tests.support.handouts import zipped


def test_an_export_is_saved_in_its_folders_and_sent_again(tmp_path):
    toml = b'files = ["files/a.txt", { path = "files/b.txt" }]'
    members = {"competition.toml": toml, "files/a.txt": b"a", "../../files/b.txt": b"b"}
    save_archive(zipped(members), tmp_path, "site", force=False)
    assert files_for(tmp_path / "competition.toml")["files"] == [("a.txt", b"a"), ("b.txt", b"b")]


@pytest.mark.parametrize("name", ["../notes.txt", ".env"])
def test_a_competition_file_cannot_hand_out_just_any_file(tmp_path, name):
    (folder := tmp_path / "wages").mkdir()
    (folder / name).write_text("mine")
    (folder / "competition.toml").write_text(f'files = ["{name}"]')
    with pytest.raises(PodiumError, match="folder or below"):
        files_for(folder / "competition.toml")
