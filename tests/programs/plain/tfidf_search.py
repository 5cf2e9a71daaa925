"""Ranked retrieval on a synthetic corpus: TF-IDF, BM25, query feedback and latent semantics."""

import numpy as np

DOCS, VOCAB, TOPICS, TOP = 150, 400, 6, 10
doc_ids = np.arange(DOCS)
topic = doc_ids % TOPICS
doc_length = 50 + doc_ids * 37 % 151
doc_of = np.repeat(doc_ids, doc_length)

# Hashed positions pick Zipf-like words; a third of them move into the topic's own vocabulary.
position = np.arange(doc_of.size, dtype=np.int64)
hashed = (position**2 * 7919 + position * 104729) % 1000003
zipf = np.cumsum(1 / np.arange(2, VOCAB + 2))
rank = np.searchsorted(zipf / zipf[-1], (hashed + 0.5) / 1000003)
tokens = np.where(hashed % 3 == 0, 40 + 55 * topic[doc_of] + rank % 80, rank) % VOCAB

counts = np.zeros((DOCS, VOCAB))
np.add.at(counts, (doc_of, tokens), 1)
doc_freq = np.count_nonzero(counts, 0)
stop_words = np.flatnonzero(doc_freq > 0.7 * DOCS)
terms = np.setdiff1d(np.unique(tokens), stop_words)
tf, df = counts[:, terms], doc_freq[terms]
idf = np.log((1 + DOCS) / (1 + df)) + 1


def unit(rows):
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True)


def ranking(scores):
    return np.argsort(-scores.round(9), axis=1, kind="stable")


query_words = 40 + 55 * np.arange(TOPICS)[:, None] + np.array([7, 19, 33, 58])
queries = np.stack([np.isin(terms, words) for words in query_words]).astype(float)
vectors = unit(np.log1p(tf) * idf)
query_vectors = unit(queries * idf)
cosine = query_vectors @ vectors.T

damping = 1.2 * (0.25 + 0.75 * doc_length / doc_length.mean())
saturated = 2.2 * tf / (tf + damping[:, np.newaxis])
bm25 = np.einsum("qt,t,dt->qd", queries, np.log1p((DOCS - df + 0.5) / (df + 0.5)), saturated)
rocchio = unit(query_vectors + 0.75 * vectors[ranking(cosine)[:, :5]].mean(1)).dot(vectors.T)
_, singular, vt = np.linalg.svd(vectors, full_matrices=False)
latent = np.inner(unit(query_vectors @ vt[:TOPICS].T), unit(vectors @ vt[:TOPICS].T))

relevant = np.equal.outer(np.arange(TOPICS), topic)
orders = np.array([ranking(scores) for scores in (cosine, bm25, rocchio, latent)])
hits = np.take_along_axis(relevant[None], orders, 2)
precision = hits.cumsum(2) / np.arange(1, DOCS + 1)
discount = np.reciprocal(np.log2(np.arange(2, TOP + 2)))
both_words = np.intersect1d(doc_of[tokens == 47], doc_of[tokens == 59])
pairs = np.triu(vectors @ vectors.T, 1)

print(
    {
        "stop_words": stop_words,
        "index_terms": terms.size,
        "boolean_and": both_words,
        "bm25_top_three": orders[1, :, :3],
        "mean_average_precision": np.mean(precision, axis=2, where=hits).mean(1),
        "ndcg": (hits[..., :TOP] @ discount).mean(1) / discount.sum(),
        "singular_values": singular[:TOPICS],
        "closest_pair": np.divmod(pairs.argmax(), DOCS),
    }
)
