"""Prints the table of time zones that the binary carries, from this machine's tz database. Run by hack/generate.sh."""

import io
import re
import struct
import textwrap
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

DATABASE = Path("/usr/share/zoneinfo")


def zone_of_rule(rule: bytes) -> ZoneInfo:
    """A TZif file with no transitions, so that its closing rule holds at all times."""
    block = b"TZif2" + bytes(15) + struct.pack(">6l", 0, 0, 0, 0, 1, 1) + bytes(7)
    return ZoneInfo.from_file(io.BytesIO(block + block + b"\n" + rule + b"\n"))


def rule_of(name: str) -> str:
    """Empty where the rule misses a change of the clocks in the coming years, or the date library cannot read it."""
    rule = (DATABASE / name).read_bytes().splitlines()[-1]
    real, by_rule = ZoneInfo(name), zone_of_rule(rule)
    days = (datetime.now(UTC) + timedelta(days=number) for number in range(3 * 366))
    is_exact = all(day.astimezone(real).utcoffset() == day.astimezone(by_rule).utcoffset() for day in days)
    return rule.decode() if is_exact and b"/-" not in rule else ""


def main() -> None:
    source = (DATABASE / "tzdata.zi").read_text()
    version = source.split()[2]
    names_by_rule = defaultdict(list)
    for name in sorted(re.findall(r"^(?:Z|L \S+) (\S+)", source, re.MULTILINE)):
        names_by_rule[rule_of(name)].append(name)
    print(f"// Written by hack/generate.sh from the IANA time zone database {version}, which is in the public domain.")
    for rule, names in sorted(names_by_rule.items()):
        lines = textwrap.wrap(" ".join(names), 114, break_on_hyphens=False)
        print(f'{{"{rule}",', *(f'" {line}"' for line in lines), sep="\n ", end="},\n")


main()
