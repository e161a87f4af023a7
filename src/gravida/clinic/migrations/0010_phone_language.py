"""A phone keeps the language that it last showed, for her texts."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("clinic", "0009_portal"),
    ]

    operations = [
        migrations.AddField(
            model_name="phone",
            name="language",
            field=models.CharField(
                blank=True, max_length=10, verbose_name="the language that it last showed"
            ),
        ),
    ]
