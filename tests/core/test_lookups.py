import pytest

from competition.courses.models import Membership


@pytest.mark.parametrize("huge", [2**63, -(2**63) - 1, 10**400])
def test_a_huge_number_matches_no_row(cast, huge):
    rows, ann = Membership.objects.all(), cast.ann.user.pk
    own = rows.get(user=ann)
    assert not rows.filter(user=huge).exists()
    assert not rows.filter(user__in=[huge]).exists()
    assert rows.exclude(user_id=huge).count() == rows.count()
    assert list(rows.filter(user_id__in=[huge, ann])) == [own]
    assert list(rows.filter(pk__in={huge, own.pk})) == [own]
    assert list(rows.filter(user__pk__in=(each for each in (huge, ann)))) == [own]
