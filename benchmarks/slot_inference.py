"""How often an inferred slot is right, on tagged readings with their tags hidden.

Usage: python benchmarks/slot_inference.py [FILE]    (and a simulated clinic)
"""

import sys

import gravida


def measure(name, source):
    print(name)
    tagged = gravida.read(source).readings.query("timed and not slot_inferred and slot != 'other'")
    tagged = tagged.dropna(subset="value").drop_duplicates(["id", "time"]).astype({"slot": str})
    markers = (
        tagged["slot"].replace("fasting", "before").str.extract("(before|after)")[0].fillna("")
    )
    for hidden, tags in {"the meal": markers, "the whole tag": ""}.items():
        table = tagged[["id", "time", "value", "unit"]].assign(tag=tags)
        guessed = gravida.read(table).readings[["id", "time", "slot"]].astype({"slot": str})
        both = tagged.merge(guessed, on=["id", "time"], suffixes=("", "_guessed"))
        true, guess = both["slot"], both["slot_guessed"]
        wrong = (guess != true) & (guess != "other")
        # These get a higher target than is theirs.
        lenient = true.str.match("fasting|before") & guess.str.match("after|bedtime")
        print(
            f"Hiding {hidden} of {len(both):,} readings: {(guess == true).mean():.1%} right, "
            f"{(guess == 'other').mean():.1%} left as other, {wrong.mean():.1%} wrong, "
            f"{lenient.mean():.1%} taken for after a meal that they were before; "
            f"{(true[guess == 'fasting'] != 'fasting').sum()} wrongly fasting"
        )


if __name__ == "__main__":
    measure("Simulated", gravida.simulate("clinic").readings)
    for path in sys.argv[1:]:
        measure(path, path)
