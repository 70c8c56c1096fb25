"""Looks up rows through a pool of SQLite connections, each of which maps the database."""

import random
import sqlite3
import time

ROWS = 100_000

with sqlite3.connect("symbols.db") as writer:
    writer.execute("CREATE TABLE symbols (id INTEGER PRIMARY KEY, body BLOB)")
    writer.executemany("INSERT INTO symbols VALUES (?, randomblob(900))", zip(range(ROWS)))
writer.close()
pool = [sqlite3.connect("symbols.db") for _ in range(4)]
for reader in pool:
    reader.execute("PRAGMA mmap_size = 268435456")
for turn in range(3000):
    for _ in range(50):
        row = [random.randrange(ROWS)]
        random.choice(pool).execute("SELECT body FROM symbols WHERE id = ?", row).fetchone()
    time.sleep(0.01)
    if turn == 500:
        print("ready", flush=True)
