import io

from competition.core.storage import key_of, read_stored, store_file


def test_a_file_is_stored_whole_under_the_key_of_its_bytes():
    content = bytes(range(256)) * 10_000
    file = io.BytesIO(content)
    file.read(7)
    assert store_file(file) == key_of(content)
    assert read_stored(key_of(content)) == content
