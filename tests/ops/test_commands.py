"""What the operator's commands refuse."""

import pytest
from django.core.management import CommandError, load_command_class


def test_no_abbreviation_starts_the_demo_in_the_real_data_folder():
    parser = load_command_class("competition.ops", "serve").create_parser("podium", "serve")
    assert parser.parse_args(["--demo"]).demo
    with pytest.raises(CommandError, match="unrecognized"):
        parser.parse_args(["--dem"])
