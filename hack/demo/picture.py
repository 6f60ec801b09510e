"""Draws a terminal session, read from stdin with its colour codes, as SVG."""

import html
import re
import sys

STYLES = {
    "0": "",
    "1": ' font-weight="bold"',
    "2": ' fill="#8b949e"',
    "31": ' fill="#ff7b72"',
    "32": ' fill="#7ee787"',
    "33": ' fill="#e3b341"',
    "36": ' fill="#79c0ff"',
}
COLOUR_CODE = re.compile(r"\x1b\[(\d+)m")
LINE_HEIGHT = 19
CHARACTER_WIDTH = 8


def spans(line: str) -> str:
    pieces = ["0", *COLOUR_CODE.split(line)]
    styled = zip(pieces[::2], pieces[1::2], strict=True)
    return "".join(f"<tspan{STYLES[code]}>{html.escape(text)}</tspan>" for code, text in styled if text)


def main() -> None:
    lines = sys.stdin.read().replace("\r", "").replace("\x1b[K", "").strip().split("\n")
    width = CHARACTER_WIDTH * (max(len(COLOUR_CODE.sub("", line)) for line in lines) + 4)
    print(f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{LINE_HEIGHT * (len(lines) + 1)}"')
    print('     font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" font-size="13" fill="#e6edf3">')
    print('<rect width="100%" height="100%" rx="6" fill="#0d1117"/>')
    for number, line in enumerate(lines, 1):
        print(f'<text x="16" y="{LINE_HEIGHT * number + 4}" xml:space="preserve">{spans(line)}</text>')
    print("</svg>")


main()
