"""The sections of bench/predict. Each module has CASES and section(cases, arguments).

cures   what the report promises for each cure
full    what `malltrace replay` predicts from a full trace
hosts   small programs, as cases beside the real ones
runs    the measured runs that they are held against
"""
