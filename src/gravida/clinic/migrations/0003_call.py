from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("clinic", "0002_ledger"),
    ]

    operations = [
        migrations.AddField(
            model_name="clinic",
            name="stock_phrases",
            field=models.TextField(
                blank=True,
                default="Continue as now.\nDiet advice given.\nHypo advice given.\n"
                "Asked to send readings.\nDiscussed with the doctor.",
            ),
        ),
        migrations.AddField(
            model_name="contact",
            name="in_person",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="contact",
            name="ring_back",
            field=models.DateTimeField(db_index=True, null=True),
        ),
        migrations.AddField(
            model_name="prescription",
            name="doses",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="prescription",
            name="prescriber",
            field=models.TextField(blank=True, default=""),
        ),
    ]
