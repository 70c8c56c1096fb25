"""When a saving that a report promised has come true."""

from typing import Any

NOW, AT_PEAK = "saves_now_bytes", "saves_at_peak_bytes"

# A figure may miss by the larger of these two.
SHARE_OF_SAVING = 0.25
SHARE_OF_RSS = 0.10


def is_bound(cure: dict[str, Any], field: str) -> bool:
    return bool(cure[field] and cure[field] == cure[f"{field}_error"])


def fault(cure: dict[str, Any], field: str, saved_bytes: int, rss_bytes: int) -> str | None:
    """What is wrong with one of a cure's figures, or None."""
    promised = cure[field]
    if saved_bytes < -SHARE_OF_RSS * rss_bytes:
        return "makes it worse"
    if promised is None:
        return None
    if is_bound(cure, field):
        return "exceeds its bound" if saved_bytes > promised else None
    allowed = max(SHARE_OF_SAVING * saved_bytes, SHARE_OF_RSS * rss_bytes)
    return "misses its figure" if abs(promised - saved_bytes) > allowed else None
