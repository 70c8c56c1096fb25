"""What the benchmarks and the end-to-end tests share.

command    errors, progress lines and clean-up for a benchmark's main function
build      the shim, the tool and the workloads, built on demand
backends   allocators with their settings, and the prefix commands that select and trace them
process    running a command and measuring it
traces     finding a trace and reading its report
datasets   data that is prepared once
mariadb    a throw-away mariadbd on its own socket
sysbench   load for that server
myrocks    the block-cache load on that server
rocksdb    the block-cache load on db_bench
sorts      large sorts from a pool of connections, on MariaDB or MySQL
incidents  those three loads behind one interface
promises   when a saving has come true
recording  the flags that the real cases share, and where their traces go
paired     alternating runs, medians and spread
tables     Markdown tables and units
plots      line and bar charts (the only module that needs matplotlib)
"""
