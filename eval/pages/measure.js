// The body of a function that runs in the open page, and returns what check.py judges.
const all = (selector) => [...document.querySelectorAll(selector)];
const box = (element) => element.getBoundingClientRect();

function luminance(colour) {
  const linear = (value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4);
  const [red, green, blue] = colour.match(/[\d.]+/g).map((value) => linear(value / 255));
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

function background(element) {
  const colour = getComputedStyle(element).backgroundColor;
  return colour === "rgba(0, 0, 0, 0)" ? background(element.parentElement) : colour;
}

// As WCAG defines it.
function contrast(element) {
  const style = getComputedStyle(element);
  const ink = element instanceof SVGElement ? style.fill : style.color;
  const [a, b] = [luminance(ink), luminance(background(element))];
  return (Math.max(a, b) + 0.05) / (Math.min(a, b) + 0.05);
}

function isClipped(shape) {
  const [inner, outer] = [box(shape), box(shape.closest("svg"))];
  return inner.left < outer.left - 1 || inner.right > outer.right + 1 || inner.top < outer.top - 1 || inner.bottom > outer.bottom + 1;
}

const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
const labels = all(".plot text");
const marks = all(".plot circle, .plot rect, .bars rect");

return {
  text: document.body.innerText,
  headlines: Object.fromEntries(all("dl div").map((it) => [it.children[0].textContent, it.children[1].textContent])),
  firstRow: all("tr:has(td)")[0]?.innerText ?? "",
  brightness: luminance(background(document.body)),
  textContrast: Math.min(...all("h1, h2, p, dt, dd, code, th, td, text").map(contrast)),
  markContrast: Math.min(...marks.map(contrast)),
  foreign: all("script, img, link, iframe, object, a, [onerror], [onload]").length,
  fetched: performance.getEntriesByType("resource").length,
  overflow: document.documentElement.scrollWidth - innerWidth,
  clipped: [...labels, ...marks].filter(isClipped).length,
  collisions: labels.filter((a) => labels.some((b) => a !== b && overlap(box(a), box(b)))).length,
  current: all(".plot .current title").map((title) => title.textContent),
  points: all(".plot circle").length,
  columns: all(".plot rect title").map((title) => title.textContent),
  bars: all(".bars tr").map((row) => [Number(row.lastChild.textContent.replaceAll(",", "")), box(row.querySelector("rect")).width]),
};
