"""The store as an administrator sees it, and the ways in which a disk spoils it."""

import io

from django.core.management import CommandError, call_command

from competition.core import storage
from competition.core.file_cleanup import delete_unused_files
from competition.submissions.models import Submission


class Disk:
    def __init__(self, folder):
        self.folder = folder

    def path(self, key):
        return self.folder / storage.storage_name(key)

    def zero(self, key):
        """Its second half, so that a header still reads."""
        content = self.path(key).read_bytes()
        self.path(key).write_bytes(content[: len(content) // 2].ljust(len(content), b"\0"))

    def halve(self, key):
        content = self.path(key).read_bytes()
        self.path(key).write_bytes(content[: len(content) // 2])

    def remove(self, key):
        self.path(key).unlink()

    def lose(self, sent):
        """Both of a submission's files. Returns what was uploaded."""
        submission = Submission.objects.get(pk=sent["id"])
        uploaded = self.path(submission.original).read_bytes()
        self.remove(submission.original), self.zero(submission.predictions)
        return uploaded

    def after_sweep(self):
        delete_unused_files()
        return set(storage.stored_keys())


def doctor(*options):
    output = io.StringIO()
    try:
        call_command("doctor", *options, stdout=output)
    except CommandError as error:
        output.write(str(error))
    return output.getvalue()
