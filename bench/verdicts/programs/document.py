"""Takes a summary from a large XML document, frees the document, and goes on with small ones."""

import ctypes
import sys
import time

from lxml import etree


def summarize(events: int) -> object:
    parser = etree.XMLParser()
    parser.feed("<workspace>")
    for number in range(events):
        parser.feed(f'<event id="{number}" gate="g{number % 97}"><value>{number}.5</value></event>')
    parser.feed("</workspace>")
    workspace = parser.close()
    summary = etree.Element("summary")
    for gate in range(97):
        etree.SubElement(summary, "gate", name=f"g{gate}", of=str(len(workspace[gate])))
    return summary


kept = summarize(250_000)
if "cured" in sys.argv:
    ctypes.CDLL(None).malloc_trim(0)
for turn in range(3000):
    etree.fromstring("<ping/>")
    time.sleep(0.01)
    if turn == 400:
        print("ready", flush=True)
