from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("clinic", "0002_ledger"),
    ]

    operations = [
        migrations.AddField(
            model_name="clinic",
            name="hospital_number_system",
            field=models.CharField(blank=True, default="", max_length=200),
        ),
        migrations.AddField(
            model_name="clinic",
            name="hospital_number_type",
            field=models.CharField(default="MR", max_length=20),
        ),
        migrations.CreateModel(
            name="SentObservation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("sender", models.CharField(max_length=60)),
                ("observation", models.CharField(max_length=200)),
                ("number", models.CharField(max_length=200)),
                ("time", models.CharField(max_length=200)),
                ("what", models.CharField(max_length=200)),
                ("value", models.CharField(max_length=200)),
                ("reference", models.CharField(max_length=200)),
            ],
            options={
                "indexes": [
                    models.Index(fields=["observation", "sender"], name="observations_by_id")
                ],
            },
        ),
    ]
