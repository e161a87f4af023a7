"""How often a validation names a site as under-predicted, rightly and wrongly.

The cohorts are simulated, with ten sites. The risks are right, except that the first site's odds
are multiplied by a factor. With a factor of 1, at most 5% of reports should name a site.

Usage: python benchmarks/subgroup_alarms.py [COHORTS]    (about three minutes)
"""

import re
import sys

import numpy as np
import pandas as pd
from scipy.special import expit

import gravida

EQUAL, UNEQUAL = [200] * 10, [1000, 500, 250, 120, 60, 30, 15, 12, 8, 5]
# The women at each site, the rows of each woman, and the factor.
DESIGNS = {
    "right risks": (EQUAL, 1, 1),
    "right risks, sites of 5 to 1,000": (UNEQUAL, 1, 1),
    "right risks, each woman three times": ([50] * 10, 3, 1),
    "odds x 1.5 at one site": (EQUAL, 1, 1.5),
    "odds x 2 at one site": (EQUAL, 1, 2),
    "odds x 3 at one site": (EQUAL, 1, 3),
}


def cohort(sizes, copies, factor, seed):
    rng = np.random.default_rng(seed)
    site = np.repeat(list("ABCDEFGHIJ"), sizes)
    log_odds = rng.normal(-1.6, 1, len(site))
    had = rng.random(len(site)) < expit(log_odds + np.log(factor) * (site == "A"))
    ids = [f"SIM-{number}" for number in range(len(site))]
    women = pd.DataFrame({"id": ids, "site": site, "risk": expit(log_odds), "outcome": had})
    return pd.concat([women] * copies, ignore_index=True)


def named_sites(women):
    done = gravida.validate(women, outcome="outcome", risk="risk", subgroup="site")
    named = re.search(r"where site is (.*?)\.", done.to_dict()["models"]["risk"]["verdict"])
    return set(named[1].split(" or ")) if named else set()


def main(cohorts):
    for name, (sizes, copies, factor) in DESIGNS.items():
        named = [named_sites(cohort(sizes, copies, factor, seed)) for seed in range(cohorts)]
        wronged = {"A"} if factor > 1 else set()
        wrongly = sum(bool(sites - wronged) for sites in named)
        rightly = f"; that site in {sum('A' in sites for sites in named)}" if wronged else ""
        print(f"{name}: a sound site is named in {wrongly} of {cohorts}{rightly}", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200)
