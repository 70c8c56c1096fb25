"""The sections of bench/predict. Each module has CASES and section(cases, arguments).

cures   what the report promises for each cure
replays what `malltrace replay` predicts
hosts   small programs, as cases beside the real ones
runs    the measured runs that they are held against
"""
