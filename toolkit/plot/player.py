"""Frames as a piece of HTML with a slider, which needs nothing from the web."""

from base64 import b64encode
from collections.abc import Sequence
from string import Template
from uuid import uuid4

_PLAYER = Template("""<div id="$name" style="max-width: ${width}px">
$images
<div style="display: flex; gap: 0.5em; align-items: center">
<button type="button" aria-label="Previous frame">&lt;</button>
<button type="button" style="min-width: 4.5em">Play</button>
<button type="button" aria-label="Next frame">&gt;</button>
<input type="range" max="$last" value="0" aria-label="Frame" style="flex: 1">
</div>
<script>
for (const player of document.querySelectorAll("#$name")) {
  const frames = player.querySelectorAll("img"), slider = player.querySelector("input");
  const [back, play, next] = player.querySelectorAll("button");
  let timer = null;
  const show = (index) => {
    slider.value = index;
    frames.forEach((frame, i) => { frame.style.display = i == slider.value ? "block" : "none"; });
  };
  const pause = () => { clearInterval(timer); timer = null; play.textContent = "Play"; };
  const step = (by) => { show(Number(slider.value) + by); if (slider.value == slider.max) pause(); };
  slider.oninput = () => { pause(); step(0); };
  back.onclick = () => { pause(); step(-1); };
  next.onclick = () => { pause(); step(1); };
  play.onclick = () => {
    if (timer !== null) return pause();
    if (slider.value == slider.max) show(0);
    timer = setInterval(step, $interval, 1);
    play.textContent = "Pause";
  };
}
</script>
</div>""")


def player(frames: Sequence[bytes], fps: float, width: int) -> str:
    """`frames` are WebP images, which are small enough for a notebook to hold them all."""
    images = "\n".join(
        f'<img alt="Frame {index + 1}" style="width: 100%; display: {"none" if index else "block"}" '
        f'src="data:image/webp;base64,{b64encode(frame).decode()}">'
        for index, frame in enumerate(frames)
    )
    timing = {"last": len(frames) - 1, "interval": round(1000 / fps)}
    return _PLAYER.substitute(timing, name=f"movie-{uuid4().hex}", images=images, width=width)
