import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("core", "0002_handler_names"),
    ]

    operations = [
        migrations.RenameModel("Tally", "RateLimitCounter"),
        migrations.CreateModel(
            name="FileReview",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(db_index=True, max_length=64)),
                ("due_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("holder", models.CharField(blank=True, help_text="What reserved it", max_length=64)),
            ],
        ),
    ]
