from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("workflows", "0002_storage_keys"),
    ]

    operations = [
        migrations.AddField(
            model_name="correction",
            name="brings_outcomes",
            field=models.BooleanField(default=False, help_text="It adds outcomes that came later"),
        ),
    ]
