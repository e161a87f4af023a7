"""Time and peak memory of both clusterings, on 35,000 simulated rows of 15 columns.

Usage: python benchmarks/clustering_memory.py
"""

import resource
import time

from sklearn.datasets import make_blobs

from gravida.learners.clustering import QmiClustering


def main():
    matrix, _ = make_blobs(35_000, 15, centers=5, random_state=0)
    for method in ("agglomerative", "split-and-merge"):
        start = time.perf_counter()
        found = QmiClustering(method).fit(matrix)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        print(
            f"{method}: {found.n_clusters_} of 5 clusters, {time.perf_counter() - start:.0f} s, "
            f"peak {peak:.2f} GB"
        )


if __name__ == "__main__":
    main()
