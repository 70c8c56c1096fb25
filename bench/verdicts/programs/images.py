"""Flips and crops one large picture after another."""

import time

from PIL import Image

for turn in range(600):
    picture = Image.new("RGB", (4000, 3000), (turn % 256, 0, 0))
    picture.transpose(Image.Transpose.FLIP_TOP_BOTTOM).crop((0, 0, 3900, 2900))
    del picture
    time.sleep(0.01)
    if turn == 40:
        print("ready", flush=True)
