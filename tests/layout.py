"""What a browser finds wrong with a page. Set SCREENSHOTS to a folder to keep its pictures."""

import os
from pathlib import Path

WIDTHS = (1280, 390)
SMALLEST_TEXT = 9  # pixels

_FAULTS = """smallest => {
  const faults = [], lines = [], range = document.createRange();
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  if (document.documentElement.scrollWidth > innerWidth) faults.push("the page scrolls sideways");
  for (const image of document.images) faults.push("an image hides its text from this test");
  while (walker.nextNode()) {
    const node = walker.currentNode, parent = node.parentElement, text = node.data.trim();
    range.selectNodeContents(node);
    const drawn = parent.closest("svg");
    const boxes = [...(drawn ? [parent.getBoundingClientRect()] : range.getClientRects())];
    if (!text || !boxes.some(box => box.width)) continue;
    const matrix = drawn ? parent.getScreenCTM() : {a: 1, b: 0};
    const size = parseFloat(getComputedStyle(parent).fontSize) * Math.hypot(matrix.a, matrix.b);
    if (size < smallest) faults.push(`tiny (${size.toFixed(1)} px): ${text}`);
    const frames = [new DOMRect(0, -1e9, innerWidth, 2e9)];
    for (let outer = parent; outer; outer = outer.parentElement)
      if (getComputedStyle(outer).overflowX != "visible")
        frames.push(outer.getBoundingClientRect());
    for (const box of boxes) {
      // A line's box is taller than its letters.
      const slack = 0.2 * size, turned = Math.abs(matrix.b) > Math.abs(matrix.a);
      const [x, y] = turned ? [slack, 0.5] : [0.5, slack];
      const ink = {
        text, left: box.left + x, right: box.right - x, top: box.top + y, bottom: box.bottom - y
      };
      if (frames.some(f => ink.left < f.left || ink.right > f.right || ink.top < f.top
                           || ink.bottom > f.bottom)) faults.push(`cut off: ${text}`);
      lines.push(ink);
    }
  }
  lines.sort((one, other) => one.top - other.top);
  lines.forEach((one, n) => {
    for (let k = n + 1; k < lines.length && lines[k].top < one.bottom; k++)
      if (Math.max(one.left, lines[k].left) < Math.min(one.right, lines[k].right))
        faults.push(`overlapping: ${one.text} | ${lines[k].text}`);
  });
  return [...new Set(faults)];
}"""


def faults_of(browser, path):
    page, faults = browser.new_page(), []
    page.goto(path.resolve().as_uri())
    for width in WIDTHS:
        page.set_viewport_size({"width": width, "height": 800})
        faults += [f"at {width} px, {each}" for each in page.evaluate(_FAULTS, SMALLEST_TEXT)]
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=Path(folder) / f"{path.parent.name}-{width}.png", full_page=True)
    page.close()
    return faults
