"""The cases of bench/diagnosis: real software in a known state, and what a report must say of it.

case       what a case is, and how an answer is graded
stage      a private directory, and the programs that a case starts in it
databases  cases on database servers
runtimes   cases on language runtimes and libraries; their programs are in programs/
"""
