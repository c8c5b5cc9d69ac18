"""What the processor can do, for the frameworks that must be told."""

from functools import cache
from typing import Any


@cache
def processor_info() -> dict[str, Any]:
    """It takes about a second to find out."""
    import cpuinfo

    return dict(cpuinfo.get_cpu_info())


def has_avx2() -> bool:
    return "avx2" in processor_info().get("flags", [])


def is_amd() -> bool:
    return processor_info().get("vendor_id_raw") == "AuthenticAMD"
