"""Release 0.1.0 named a job's handler by its dotted path."""

from django.apps.registry import Apps
from django.db import migrations

NAMES = {
    "competition.accounts.tasks.mail_password_link": "mail_password_link",
    "competition.accounts.tasks.mail_verification_link": "mail_verification_link",
    "competition.baselines.tasks.fit_and_submit": "fit_baseline",
    "competition.courses.tasks.mail_personal_links": "mail_personal_links",
    "competition.hosting.tasks.prepare_large_data": "prepare_data",
    "competition.integrity.tasks.run_check": "check_integrity",
    "competition.leaderboards.analyses.work_off_analyses": "compute_analyses",
    "competition.lms.deliveries.deliver": "send_grades",
    "competition.lms.rosters.sync": "sync_roster",
    "competition.simulations.tasks.draw_and_prepare": "simulate_data",
    "competition.workflows.corrections.rescore": "rescore",
}


def name_handlers(apps: Apps, schema_editor: object) -> None:
    jobs = apps.get_model("core", "Job").objects
    for path, name in NAMES.items():
        jobs.filter(handler=path).update(handler=name)
    # Letters no longer need a job to send them.
    jobs.filter(handler="competition.notices.letters.send_letters").delete()


class Migration(migrations.Migration):
    dependencies = [("core", "0001_initial")]
    operations = [migrations.RunPython(name_handlers, migrations.RunPython.noop)]
