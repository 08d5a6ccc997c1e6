"""Finding the texts nearest to a query, by cosine similarity."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from eyetoeye.llm.replies import CallFailedError

if TYPE_CHECKING:
    from eyetoeye.llm.client import Client

_SHORTEST_START = 100


class Index:
    """Compares TF-IDF vectors, or the embeddings of `embedder`'s model. Get one from `Index.build`."""

    def __init__(self, embedder: "Client | None") -> None:
        self._embedder = embedder
        self._tfidf: Any = None
        self._vectors: Any = None

    @classmethod
    async def build(cls, texts: Sequence[str], embedder: "Client | None" = None) -> "Index":
        index = cls(embedder)
        if texts and not embedder:
            from sklearn.feature_extraction.text import TfidfVectorizer

            # Words, and single characters in the scripts that put no space between words.
            words = r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\u3040-\u30ff\u3400-\u9fff]+"
            # The extra word keeps the vocabulary from being empty.
            index._tfidf = TfidfVectorizer(sublinear_tf=True, token_pattern=words).fit([*texts, "_"])
        if texts:
            index._vectors = await index._unit_vectors(texts)
        return index

    async def _unit_vectors(self, texts: Sequence[str]) -> Any:
        if not self._embedder:
            return self._tfidf.transform(texts)
        vectors = np.array(await _embedded(self._embedder, texts), dtype=np.float32)
        return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)

    async def nearest(self, query: str, k: int | None = None) -> list[int]:
        """The places of the `k` nearest texts, or of all, nearest first."""
        if self._vectors is None:
            return []
        similarity = self._vectors @ (await self._unit_vectors([query])).T
        scores = similarity if self._embedder else similarity.toarray()
        return [int(place) for place in np.argsort(-scores.ravel(), kind="stable")[:k]]


async def _embedded(embedder: "Client", texts: Sequence[str]) -> list[list[float]]:
    """Some servers refuse a text that is longer than their model reads, and do not say how long that is."""
    while True:
        try:
            return await embedder.embed(texts)
        except CallFailedError as failure:
            half = max(map(len, texts)) // 2
            if failure.cause != "too long" or half < _SHORTEST_START:
                raise
            texts = [text[:half] for text in texts]
