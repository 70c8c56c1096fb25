"""Reads a report's findings, and turns their advice into an environment."""

from rig.tool import report

MIB = 1 << 20


def findings(trace):
    return {finding["id"]: finding for finding in report(trace)["findings"]}


def cure_of(finding, start):
    (cure,) = (cure for cure in finding["cures"] if start in cure["setting"])
    return cure


def variables(cure):
    return dict(word.split("=", 1) for word in cure["setting"].split())


def printed_rss(process):
    return int(process.stdout.split()[-1])
