"""Forming teams through the API."""


def allow_teams(contest, **rules):
    response = contest.cast.teacher.patch(f"{contest.path}/team-rules", **{"team_mode": "invited"} | rules)
    assert response.status_code == 200, response.content


def invite(contest, inviter, invited):
    response = inviter.post(f"{contest.path}/team/invitations", to=invited.user.email)
    assert response.status_code == 201, response.content
    return response.json()["id"]


def accept(contest, person, invitation_id):
    return person.post(f"{contest.path}/team/invitations/{invitation_id}/accept")


def join(contest, inviter, invited):
    """The API's answer to accepting."""
    return accept(contest, invited, invite(contest, inviter, invited))


def leave(contest, person):
    """With the instructor's approval, if it is needed."""
    response = person.post(f"{contest.path}/team/leave")
    if response.status_code == 202:
        response = contest.cast.teacher.post(f"{member_path(contest, person)}/leave/approve")
    assert response.status_code == 200, response.content


def own_team(contest, person):
    """As the student sees it."""
    return person.get(f"{contest.path}/team").json()


def team_of(contest, person):
    """As staff see it."""
    teams = contest.cast.teacher.get(f"{contest.path}/teams").json()["items"]
    return next(team for team in teams if person.user.pk in [one["user_id"] for one in team["members"]])


def team_path(contest, person):
    return f"{contest.path}/teams/{team_of(contest, person)['id']}"


def member_path(contest, person):
    return f"{team_path(contest, person)}/members/{person.user.pk}"


def grant(contest, person, **exceptions):
    return contest.cast.teacher.patch(f"{contest.path}/students/{person.user.pk}/exceptions", **exceptions)


def remaining(contest, person):
    return person.get(contest.path).json()["you"]["quota"]["remaining"]


def history(contest, person):
    """Oldest first."""
    return person.get(f"{contest.path}/submissions").json()["items"][::-1]
