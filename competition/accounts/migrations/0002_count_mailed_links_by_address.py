from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0001_initial"),
    ]

    operations = [
        migrations.RemoveField(
            model_name="user",
            name="reset_mailed_at",
        ),
        migrations.RemoveField(
            model_name="user",
            name="verification_mailed_at",
        ),
    ]
