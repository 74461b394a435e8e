// Time-series line plots of the last five minutes. The Y axis starts at zero.

import { getThemeColor, resetCanvas } from "./canvas.js";
import { getAxisMaximum } from "./format.js";
import { HISTORY_SECONDS, MAX_GAP_SECONDS } from "./history.js";

/** @import { Sample, Series } from "./history.js" */

/** Space for the axis labels, in CSS pixels. */
const MARGIN = { left: 62, right: 4, top: 8, bottom: 22 };
const MIN_LABEL_SPACING = 54;

/**
 * @typedef {object} Plot
 * @property {HTMLCanvasElement} canvas
 * @property {Series[]} series Each uses the theme colour of the same name. Later ones are drawn on top.
 * @property {(value: number) => string} formatLabel
 * @property {number} minRange The Y axis extends to at least this value.
 */

/**
 * @param {Plot} plot
 * @param {Sample[]} samples
 * @param {number} now In seconds.
 */
export function drawPlot({ canvas, series, formatLabel, minRange }, samples, now) {
  const { clientWidth: width, clientHeight: height } = canvas;
  const context = resetCanvas(canvas, width, height);
  if (!context) return;
  const values = samples.flatMap((sample) => series.map((name) => sample[name] || 0));
  const maxY = getAxisMaximum(Math.max(minRange, ...values));
  const [left, right, bottom] = [MARGIN.left, width - MARGIN.right, height - MARGIN.bottom];
  const toX = (/** @type {number} */ seconds) => right - ((right - left) * (now - seconds)) / HISTORY_SECONDS;
  const toY = (/** @type {number} */ value) => bottom - ((bottom - MARGIN.top) * value) / maxY;

  context.font = "11px system-ui, sans-serif";
  context.textAlign = "right";
  for (const value of [0, maxY / 2, maxY]) {
    context.fillStyle = getThemeColor("border");
    context.fillRect(left, Math.round(toY(value)), right - left, 1);
    context.fillStyle = getThemeColor("text-muted");
    context.fillText(formatLabel(value), left - 8, toY(value) + 4);
  }
  context.fillText("now", right, height - 4);
  context.textAlign = "center";
  const labelInterval = toX(now) - toX(now - 60) < MIN_LABEL_SPACING ? 120 : 60;
  for (let age = labelInterval; age <= HISTORY_SECONDS; age += labelInterval) {
    context.fillText(`−${age / 60} min`, toX(now - age), height - 4);
  }

  context.lineWidth = 1.5;
  context.lineJoin = context.lineCap = "round";
  for (const name of series) {
    context.strokeStyle = context.fillStyle = getThemeColor(name);
    for (const segment of splitIntoSegments(samples, name)) {
      context.beginPath();
      for (const sample of segment) context.lineTo(toX(sample.seconds), toY(sample[name]));
      context.globalAlpha = 1;
      context.stroke();
      context.lineTo(toX(segment[segment.length - 1].seconds), bottom);
      context.lineTo(toX(segment[0].seconds), bottom);
      context.globalAlpha = 0.08;
      context.fill();
    }
  }
}

/**
 * Splits a series at unknown values and at gaps, so that no line is drawn across them.
 * @param {Sample[]} samples
 * @param {Series} name
 */
function splitIntoSegments(samples, name) {
  /** @type {Sample[][]} */
  const segments = [];
  let previousSeconds = -Infinity;
  for (const sample of samples) {
    const isKnown = !Number.isNaN(sample[name]);
    if (isKnown && sample.seconds - previousSeconds > MAX_GAP_SECONDS) segments.push([]);
    if (isKnown) segments[segments.length - 1].push(sample);
    previousSeconds = isKnown ? sample.seconds : -Infinity;
  }
  return segments;
}
