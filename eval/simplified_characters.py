#!/usr/bin/env python3
"""Prints crates/core/src/text/simplified.txt: the simplified form of each traditional Han character.

Usage: eval/simplified_characters.py /usr/share/unicode/Unihan_Variants.txt.bz2 (Debian's unicode-data)
"""

import bz2
import sys

# The block of everyday characters. The table that is compiled from this one covers no other.
UNIFIED = range(0x4E00, 0xA000)
HEADER = """\
# Each traditional character, then its simplified form. Written by eval/simplified_characters.py.
# Derived from kSimplifiedVariant of Unihan 15.0, © 2022 Unicode, Inc., under the terms in LICENSE-UNICODE."""


def main() -> None:
    simplified: dict[int, int] = {}
    with bz2.open(sys.argv[1], "rt", encoding="utf-8") as lines:
        for line in lines:
            if line.startswith("U+") and "\tkSimplifiedVariant\t" in line:
                old, *forms = (int(word[2:], 16) for word in line.split() if word.startswith("U+"))
                others = [form for form in forms if form != old and form in UNIFIED]
                if old in UNIFIED and others:
                    simplified[old] = others[0]
    print(HEADER)
    for old, new in sorted(simplified.items()):
        print(chr(old), chr(simplified.get(new, new)))


if __name__ == "__main__":
    main()
