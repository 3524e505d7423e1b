from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("hosting", "0006_metric_parameters"),
    ]

    operations = [
        migrations.AddField(
            model_name="competition",
            name="outcomes_asked_at",
            field=models.DateTimeField(
                blank=True,
                help_text="When staff were told that the timed reveal waits for outcomes",
                null=True,
            ),
        ),
        migrations.AddField(
            model_name="competition",
            name="outcomes_known_at",
            field=models.DateTimeField(
                blank=True, help_text="When the first private outcome came, where they come later", null=True
            ),
        ),
        migrations.AddField(
            model_name="scoring",
            name="has_public_board",
            field=models.BooleanField(default=True, help_text="Some rows of the solution are public"),
        ),
        migrations.AddField(
            model_name="scoring",
            name="known_rows",
            field=models.PositiveIntegerField(
                help_text="Where outcomes come later: how many rows have one so far", null=True
            ),
        ),
        migrations.AddField(
            model_name="scoring",
            name="outcomes_problem",
            field=models.TextField(
                blank=True, help_text="Secret. Why the private outcomes so far give no scores"
            ),
        ),
    ]
