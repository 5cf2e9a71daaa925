"""Quality control, population structure and an association scan on simulated genotypes."""

import numpy as np

rng = np.random.default_rng(7)
sizes, n_snps = [70, 60, 50], 500
group = np.repeat(np.arange(3), sizes)
ancestral = rng.uniform(0.05, 0.95, n_snps)
scale = (1 - 0.08) / 0.08
frequencies = rng.beta(ancestral * scale, (1 - ancestral) * scale, size=(3, n_snps))
genotypes = rng.binomial(2, frequencies[group]).astype(np.int8)

causal = rng.choice(np.flatnonzero(np.abs(ancestral - 0.5) < 0.2), 3, replace=False)
trait = genotypes[:, causal] @ [1.0, -0.9, 0.8] + 0.7 * group + rng.normal(0, 0.7, group.size)
genotypes[rng.random(genotypes.shape) < 0.02] = -1

# Filter on call rate, minor allele frequency and Hardy-Weinberg equilibrium.
dosage = np.where(genotypes < 0, np.nan, genotypes)
p = np.nanmean(dosage, axis=0) / 2
observed = (genotypes[..., None] == [0, 1, 2]).sum(0)
expected = np.c_[(1 - p) ** 2, 2 * p * (1 - p), p**2] * observed.sum(1, keepdims=True)
hwe = np.divide(
    (observed - expected) ** 2, expected, out=np.zeros_like(expected), where=expected > 0
).sum(1)
maf = np.minimum(p, 1 - p)
passed = np.logical_and.reduce([np.isnan(dosage).mean(0) < 0.048, maf > 0.0512, hwe < 15])
kept = np.nonzero(passed)[0]
dosage, p = dosage[:, passed], p[passed]

# Hudson's Fst for each pair of populations.
starts = np.r_[0, np.cumsum(sizes)[:-1]]
alleles = 2 * np.add.reduceat(np.isfinite(dosage).astype(int), starts)
freq = np.add.reduceat(np.nan_to_num(dosage), starts) / alleles
i, j = np.triu_indices(3, 1)
sampling = freq * (1 - freq) / (alleles - 1)
between = (freq[i] - freq[j]) ** 2 - sampling[i] - sampling[j]
fst = between.sum(1) / (freq[i] * (1 - freq[j]) + freq[j] * (1 - freq[i])).sum(1)

z = np.nan_to_num((dosage - 2 * p) / np.sqrt(2 * p * (1 - p)))
u, s, _ = np.linalg.svd(z, full_matrices=False)

# Regress on each marker after projecting out the two leading components.
q, _ = np.linalg.qr(np.column_stack([np.ones(len(z)), u[:, :2]]))
x, y = z - q @ (q.T @ z), trait - q @ (q.T @ trait)
r = y @ x / (np.linalg.norm(x, axis=0) * np.linalg.norm(y))
statistic = (len(y) - 4) * r**2 / (1 - r**2)
top = kept[np.argsort(statistic)[::-1][:5]]
linkage = np.corrcoef(x[:, :50].T) ** 2

results = {
    "markers_kept": kept.size,
    "maf_spectrum": np.histogram(maf[kept], bins=[0, 0.1012, 0.2012, 0.3012, 0.4012, 0.51])[0],
    "pairwise_fst": fst,
    "variance_explained": s[:4] ** 2 / np.sum(s**2),
    "top_markers": top,
    "causal_found": np.intersect1d(top, causal),
    "false_leads": np.setdiff1d(top, causal),
    "inflation": np.median(statistic[~np.isin(kept, causal)]) / 0.4549,
    "mean_linkage": linkage[np.tril_indices_from(linkage, -1)].mean(),
}
print(results)
